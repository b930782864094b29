#include "core/sched/plan.h"

#include <glib.h>
#include <math.h>

#include "core/sched/backfill.h"

/* Shares that differ by less are equal. */
#define ROUNDING 1e-6

typedef struct {
    GQueue waiting;
    double share;
    double lane_share;
} PlannedLane;

typedef struct {
    PlannedLane *lanes;
    size_t lane_count;
    GArray *releases;
    double share;
    double foreign_share;
} Playout;

static void occupy(Playout *plan, const Planned *job, double sign)
{
    if (job->foreign) {
        plan->foreign_share += sign * job->share;
        return;
    }
    plan->share += sign * job->share;
    plan->lanes[job->lane].share += sign * job->share;
    plan->lanes[job->lane].lane_share += sign * job->lane_share;
}

static void start(Playout *plan, Planned *job, double now)
{
    job->start = now;
    occupy(plan, job, 1);
    if (isfinite(job->seconds))
        releases_add(plan->releases, (Release){now + job->seconds, 0, job});
}

static bool fits(double used, double more)
{
    return used < ROUNDING || used + more <= 1 + ROUNDING;
}

static Planned *next_to_start(Playout *plan)
{
    PlannedLane *first = NULL;
    for (PlannedLane *lane = plan->lanes; lane < plan->lanes + plan->lane_count; lane++) {
        const Planned *head = g_queue_peek_head(&lane->waiting);
        if (head && fits(lane->lane_share, head->lane_share) &&
            (!first || lane->share < first->share - ROUNDING))
            first = lane;
    }
    if (!first ||
        !fits(plan->share,
              plan->foreign_share + ((const Planned *)g_queue_peek_head(&first->waiting))->share))
        return NULL;
    return g_queue_pop_head(&first->waiting);
}

void plan_starts(Planned *jobs, size_t count, size_t lanes)
{
    Playout plan = {g_new0(PlannedLane, lanes), lanes, releases_new(), 0, 0};
    for (Planned *job = jobs; job < jobs + count; job++) {
        job->start = NAN;
        if (job->running || job->foreign)
            start(&plan, job, 0);
        else
            g_queue_push_tail(&plan.lanes[job->lane].waiting, job);
    }
    for (Release ended = {0};; occupy(&plan, ended.task, -1)) {
        for (Planned *job; (job = next_to_start(&plan));)
            start(&plan, job, ended.end);
        if (!releases_pop(plan.releases, &ended))
            break;
    }
    for (size_t i = 0; i < lanes; i++)
        g_queue_clear(&plan.lanes[i].waiting);
    g_free(plan.lanes);
    g_array_unref(plan.releases);
}
