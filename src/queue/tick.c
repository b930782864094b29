#include "queue/tick.h"

#include <math.h>

#include "host/clock.h"
#include "queue/active.h"
#include "queue/estimate.h"
#include "queue/group.h"
#include "queue/runs.h"

/* A background job stops once overload is likelier than not, and stays stopped this long. */
#define YIELD_RISK 0.5
#define YIELD_SECONDS 1.0
/* At idle priority it harms little, so it goes on at more than the stated risk. */
#define RESUME_RISK 0.2

bool tick_has_newcomer(const Queue *queue)
{
    const GPtrArray *actives = queue->actives;
    const Active *youngest = actives->len ? actives->pdata[actives->len - 1] : NULL;
    return youngest && !youngest->estimate.load.stopped && !forecast_is_measured(&youngest->run);
}

/* The shortest job sets the pace. */
static double choose_step(const Queue *queue)
{
    double shortest = queue->actives->len ? INFINITY : 0;
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        if (!active->estimate.load.stopped || active->yielded)
            shortest = fmin(shortest, fmax(active->estimate.median, active->run.profile.seconds));
    }
    return forecast_step(shortest);
}

static void close_step(Queue *queue, Zone *zone)
{
    double demand = zone->step_demand / zone->step_seconds;
    double stretch = zone->step_wall / zone->step_unqueued;
    zone->step_demand = zone->step_seconds = zone->step_wall = zone->step_unqueued = 0;
    runs_count_step(queue, zone, demand);
    const Batch *latest = NULL;
    size_t jobs = 0;
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        const Load *load = &active->estimate.load;
        if (active->group->zone == zone && !load->stopped && !load->background) {
            latest = active->group->batch;
            jobs++;
        }
    }
    contention_observe(&zone->contention, stretch);
    /* One job runs whatever the risk, so its overload says nothing about the forecasts. */
    if (latest)
        calibration_observe(&zone->calibration,
                            jobs > 1 && demand > zone->cores * (1 + latest->margin), latest->risk);
}

static Verdict check_background(const Queue *queue, const Active *active, double risk)
{
    Room room = group_room(active->group);
    room.risk = fmax(room.risk, risk);
    Loads running = estimate_loads(queue);
    Verdict verdict = admission_check_cpu(&room, running, &active->estimate.load);
    g_free(running.at);
    return verdict;
}

static void set_yielded(Active *active, bool yielded)
{
    active->yielded = yielded;
    active->yielded_at = clock_steady();
    active_apply_pause(active);
}

static void balance_background(Queue *queue)
{
    for (guint i = queue->actives->len; i-- > 0;) {
        Active *active = queue->actives->pdata[i];
        const Load *load = &active->estimate.load;
        if (load->background && !load->stopped && check_background(queue, active, YIELD_RISK).hold)
            set_yielded(active, true);
    }
    for (guint i = 0; i < queue->actives->len; i++) {
        Active *active = queue->actives->pdata[i];
        if (active->yielded && clock_steady() > active->yielded_at + YIELD_SECONDS &&
            !check_background(queue, active, RESUME_RISK).hold)
            set_yielded(active, false);
    }
}

void tick_measure(Queue *queue)
{
    double resident = 0;
    for (guint i = 0; i < queue->actives->len; i++) {
        Active *active = queue->actives->pdata[i];
        active_sample(active);
        resident += active->memory;
    }
    runs_check_clients(queue);
    gauge_read(queue->gauge, resident);
    const GPtrArray *zones = gauge_zones(queue->gauge);
    for (guint i = 0; i < zones->len; i++)
        if (((const Zone *)zones->pdata[i])->step_seconds >= queue->step)
            close_step(queue, zones->pdata[i]);
    queue->step = choose_step(queue);
    for (guint i = 0; i < queue->actives->len; i++) {
        Active *active = queue->actives->pdata[i];
        active->estimate = estimate_job(active->group, active->job, active);
    }
    balance_background(queue);
}
