#include "core/sched/plan.h"

#include <glib.h>
#include <math.h>

#include "base/order.h"

#define ROUNDING 1e-6

typedef struct {
    GQueue waiting;
    double share;
    double lane_share;
} PlanLane;

typedef struct {
    PlanLane *lanes;
    size_t lane_count;
    GSequence *running; /* by end */
    double share;
    double foreign_share;
} Plan;

static int by_end(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    const Planned *left = a, *right = b;
    double first = left->start + left->seconds, second = right->start + right->seconds;
    return compare_numbers(first, second);
}

static void occupy(Plan *plan, const Planned *job, double sign)
{
    if (job->foreign) {
        plan->foreign_share += sign * job->share;
        return;
    }
    plan->share += sign * job->share;
    plan->lanes[job->lane].share += sign * job->share;
    plan->lanes[job->lane].lane_share += sign * job->lane_share;
}

static void start(Plan *plan, Planned *job, double now)
{
    job->start = now;
    occupy(plan, job, 1);
    if (isfinite(job->seconds))
        g_sequence_insert_sorted(plan->running, job, by_end, NULL);
}

static bool fits(double used, double more)
{
    return used < ROUNDING || used + more <= 1 + ROUNDING;
}

static Planned *next_to_start(Plan *plan)
{
    PlanLane *first = NULL;
    for (PlanLane *lane = plan->lanes; lane < plan->lanes + plan->lane_count; lane++) {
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
    Plan plan = {g_new0(PlanLane, lanes), lanes, g_sequence_new(NULL), 0, 0};
    for (Planned *job = jobs; job < jobs + count; job++) {
        job->start = NAN;
        if (job->running || job->foreign)
            start(&plan, job, 0);
        else
            g_queue_push_tail(&plan.lanes[job->lane].waiting, job);
    }
    for (double now = 0;;) {
        for (Planned *job; (job = next_to_start(&plan));)
            start(&plan, job, now);
        GSequenceIter *first = g_sequence_get_begin_iter(plan.running);
        if (g_sequence_iter_is_end(first))
            break;
        const Planned *ended = g_sequence_get(first);
        now = ended->start + ended->seconds;
        occupy(&plan, ended, -1);
        g_sequence_remove(first);
    }
    for (size_t i = 0; i < lanes; i++)
        g_queue_clear(&plan.lanes[i].waiting);
    g_free(plan.lanes);
    g_sequence_free(plan.running);
}
