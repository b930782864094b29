#include "drivers/queue/tick.h"

#include <math.h>

#include "core/sched/tally.h"
#include "drivers/queue/active.h"
#include "drivers/queue/estimate.h"
#include "drivers/queue/group.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/tasks.h"
#include "io/host/clock.h"

/* A background job stops once overload is likelier than not, and stays stopped this long. */
#define YIELD_RISK 0.5
#define YIELD_SECONDS 1.0
/* At idle priority it harms little, so it goes on at more than the stated risk. */
#define RESUME_RISK 0.2
#define LATEST_STEP_WEIGHT 0.25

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

/* miss is the cores by which the jobs' demand exceeded their forecasts. */
static void calibrate(Queue *queue, Zone *zone, double demand, double miss)
{
    g_auto(Tally) tally = {0};
    tally_reset(&tally, zone->cores, 0);
    const Batch *latest = NULL;
    size_t jobs = 0;
    double expected = 0;
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        const Load *load = &active->estimate.load;
        if (active->group->zone == zone && !load->stopped && !load->background) {
            latest = active->group->batch;
            jobs++;
            expected += load->cores;
            tally_add(&tally, load->forecast.cores);
        }
    }
    zone->recent_overload *= 1 - LATEST_STEP_WEIGHT;
    if (!latest)
        return;
    double margin = zone->cores * latest->margin;
    bool is_overloaded = demand > zone->cores + margin;
    zone->recent_overload += LATEST_STEP_WEIGHT * is_overloaded;
    queue->steps++;
    queue->overloaded_steps += is_overloaded;
    queue->stated_risks += latest->risk;
    tally.burst_headroom = risk_controller_burst_headroom(&zone->calibration, latest->risk);
    /* One job runs whatever the risk, so its overload says nothing about the forecasts. */
    risk_controller_observe(&zone->calibration, jobs > 1 && is_overloaded,
                            jobs > 1 ? tally_above(&tally, expected + miss - margin) : 1,
                            latest->risk);
}

static void close_step(Queue *queue, Zone *zone)
{
    double demand = zone->step_demand / zone->step_seconds;
    runs_count_step(queue, zone, demand);
    contention_observe(&zone->contention, zone->step_wall / zone->step_unqueued);
    calibrate(queue, zone, demand, zone->step_miss / zone->step_seconds);
    zone->step_demand = zone->step_seconds = zone->step_wall = zone->step_unqueued = 0;
    zone->step_miss = 0;
    trained_refresh(&queue->trained, queue->home);
}

static Verdict check_background(const Active *active, double risk)
{
    Room room = group_room(active->group);
    room.risk = fmax(room.risk, risk);
    Loads running = estimate_loads(active->group);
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
        if (load->background && !load->stopped && check_background(active, YIELD_RISK).hold)
            set_yielded(active, true);
    }
    for (guint i = 0; i < queue->actives->len; i++) {
        Active *active = queue->actives->pdata[i];
        if (active->yielded && clock_steady() > active->yielded_at + YIELD_SECONDS &&
            !check_background(active, RESUME_RISK).hold)
            set_yielded(active, false);
    }
}

void tick_measure(Queue *queue)
{
    if (queue->wattage)
        wattage_read(queue->wattage);
    for (guint i = 0; i < queue->actives->len; i++) {
        Active *active = queue->actives->pdata[i];
        supervised_keep_limit(active->supervised, active->group->batch->limit);
        active_sample(active);
        monitor_add_resident(queue->monitor, active->group->zone, active->memory);
        if (queue->wattage)
            wattage_charge(queue->wattage, &active->bill, active->run.cpu_time, active->demand);
    }
    runs_check_clients(queue);
    tasks_read(queue);
    monitor_read(queue->monitor);
    const GPtrArray *zones = monitor_zones(queue->monitor);
    for (guint i = 0; i < zones->len; i++)
        if (((const Zone *)zones->pdata[i])->step_seconds >= queue->step)
            close_step(queue, zones->pdata[i]);
    queue->step = choose_step(queue);
    for (guint i = 0; i < queue->actives->len; i++) {
        Active *active = queue->actives->pdata[i];
        active->estimate = estimate_job(active->group, active->job, active);
        if (!queue->trained.model)
            continue;
        Load *load = &active->estimate.load;
        selector_choose(&active->selector, queue->trained.model, &active->trail, &load->forecast);
        load->cores = mixture_mean(&load->forecast.cores[0]);
    }
    balance_background(queue);
}
