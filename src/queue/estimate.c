#include "queue/estimate.h"

#include <math.h>

#include "host/clock.h"
#include "queue/neighbours.h"
#include "queue/tasks.h"
#include "usage/memory.h"

/* Leaves most of the room to runs that are whole. */
#define MOST_RUNNING_KIN (KIN_RUNS / 4)
/* With this many runs, jobs with the very same settings speak for themselves. */
#define ENOUGH_RUNS 4

static void gather_kin(const Queue *queue, const Kind *kind, const Active *own, Kin *kin)
{
    for (Likeness level = 0; level < LIKE_LEVELS; level++) {
        kin[level].count = 0;
        for (guint i = 0; i < queue->actives->len && kin[level].count < MOST_RUNNING_KIN; i++) {
            const Active *active = queue->actives->pdata[i];
            if (active != own && active->run.kind.key[level] == kind->key[level])
                kin[level].runs[kin[level].count++] = &active->run;
        }
    }
    history_add_kin(queue->history, kind, kin);
}

static double seconds_left(const Duration *duration, const Batch *batch, const Active *own)
{
    double age = own ? own->run.profile.seconds : 0, left = duration_left(duration, age, 0.5);
    if (own && own->estimate.load.stopped)
        return INFINITY;
    /* With nothing else to go by, a job is as likely as not to run as long again. */
    if (isnan(left))
        left = own && isnan(batch->limit) ? age : INFINITY;
    return fmax(0, fmin(left, batch->limit - (own ? own->sampled_seconds : 0)));
}

Estimate estimate_job(const Group *group, const Job *job, const Active *own)
{
    const Batch *batch = group->batch;
    const Run *run = own ? &own->run : NULL;
    Kin kin[LIKE_LEVELS];
    gather_kin(group->queue, &job->kind, own, kin);
    ForecastInput input = {.kind = &job->kind,
                           .batch = batch->id,
                           .request =
                               fmin(isnan(batch->cpus) ? 1 : batch->cpus, group->zone->cores),
                           .is_stated = !isnan(batch->cpus),
                           .own = run,
                           .trail = own ? &own->trail : NULL,
                           .kin = kin,
                           .step = group->queue->step};
    Estimate estimate = {
        .duration = history_duration(group->queue->history, &job->kind, clock_unix(), NULL)};
    estimate.median = duration_left(&estimate.duration, 0, 0.5);
    estimate.tasks = tasks_bound(kin, run);
    estimate.load = (Load){.job = job->id,
                           .forecast = forecast_make(&input),
                           .cpus = &group->zone->cpus,
                           .memory = memory_bound(&job->kind, kin, run, batch->memory),
                           .seconds = seconds_left(&estimate.duration, batch, own),
                           .background = batch->background,
                           .stopped = own && own->estimate.load.stopped,
                           .passed = own ? own->estimate.load.passed : 0};
    estimate.load.cores = mixture_mean(&estimate.load.forecast.cores[0]);
    memcpy(estimate.load.resources, group->wanted, sizeof group->wanted);
    return estimate;
}

static const Crowding *crowding_for(History *history, const Kind *kind, Likeness level)
{
    const Crowding *closer = history_crowding(history, kind, LIKE_SETTINGS);
    return level == LIKE_SHAPE && closer->runs >= ENOUGH_RUNS
               ? closer
               : history_crowding(history, kind, level);
}

Crowd estimate_crowd(const Group *group, const Job *job, const Forecast *forecast, double waiting)
{
    const Queue *queue = group->queue;
    bool by_program = forecast->basis == BASIS_LIKE_JOBS && forecast->likeness == LIKE_PROGRAM;
    Likeness level = by_program ? LIKE_PROGRAM : LIKE_SHAPE;
    Crowd crowd = {.history = crowding_for(queue->history, &job->kind, level),
                   .cores = group->zone->cores,
                   .waiting = waiting,
                   .waits_for_disk = forecast->waits_for_disk,
                   .io_pressure = gauge_io_pressure(queue->gauge)};
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        const Load *load = &active->estimate.load;
        if (load->stopped || (load->background && !group->batch->background))
            continue;
        if (active->run.kind.key[level] == job->kind.key[level]) {
            crowd.like_running++;
            crowd.oldest_seconds = fmax(crowd.oldest_seconds, active->sampled_seconds);
        }
        crowd.disk_jobs += load->forecast.waits_for_disk;
        crowd.disk_unmeasured |= load->forecast.waits_for_disk && active->sampled_seconds < 1;
    }
    return crowd;
}

double estimate_like_running(const Queue *queue, const Kind *kind, Likeness level)
{
    double count = 0;
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        count += !active->estimate.load.stopped && active->run.kind.key[level] == kind->key[level];
    }
    return count;
}

Loads estimate_loads(const Group *group)
{
    const Queue *queue = group->queue;
    Loads loads = {g_new(const Load *, queue->actives->len + queue->neighbours->len),
                   queue->actives->len};
    for (size_t i = 0; i < loads.count; i++)
        loads.at[i] = &((const Active *)queue->actives->pdata[i])->estimate.load;
    for (guint i = 0; i < queue->neighbours->len; i++) {
        const Neighbour *neighbour = neighbours_at(queue, group->zone, i);
        if (neighbour)
            loads.at[loads.count++] = &neighbour->load;
    }
    return loads;
}
