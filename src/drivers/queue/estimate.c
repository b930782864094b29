#include "drivers/queue/estimate.h"

#include <math.h>

#include "core/memory/bound.h"
#include "drivers/queue/neighbours.h"
#include "drivers/queue/tasks.h"
#include "io/host/clock.h"

/* Leaves most of the room to runs that are whole. */
#define MOST_RUNNING_RUNS (MOST_SIMILAR_RUNS / 4)
/* With this many runs, jobs with the very same settings speak for themselves. */
#define ENOUGH_RUNS 4

static void gather_similar_runs(const Queue *queue, const Signature *signature, const Active *own,
                                SimilarRuns *similar_runs)
{
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
        similar_runs[level].count = 0;
        for (guint i = 0; i < queue->actives->len && similar_runs[level].count < MOST_RUNNING_RUNS;
             i++) {
            const Active *active = queue->actives->pdata[i];
            if (active != own && active->run.signature.key[level] == signature->key[level])
                similar_runs[level].runs[similar_runs[level].count++] = &active->run;
        }
    }
    history_add_similar_runs(queue->history, signature, similar_runs);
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
    SimilarRuns similar_runs[MATCH_LEVELS];
    gather_similar_runs(group->queue, &job->signature, own, similar_runs);
    ForecastInput input = {.signature = &job->signature,
                           .batch = batch->id,
                           .request =
                               fmin(isnan(batch->cpus) ? 1 : batch->cpus, group->zone->cores),
                           .is_stated = !isnan(batch->cpus),
                           .own = run,
                           .trail = own ? &own->trail : NULL,
                           .similar_runs = similar_runs,
                           .step = group->queue->step};
    Estimate estimate = {
        .duration = history_duration(group->queue->history, &job->signature, clock_unix(), NULL)};
    estimate.median = duration_left(&estimate.duration, 0, 0.5);
    estimate.tasks = tasks_bound(similar_runs, run);
    estimate.load =
        (Load){.job = job->id,
               .forecast = forecast_make(&input),
               .cpus = &group->zone->cpus,
               .memory = memory_bound(&job->signature, similar_runs, run, batch->memory),
               .seconds = seconds_left(&estimate.duration, batch, own),
               .background = batch->background,
               .stopped = own && own->estimate.load.stopped,
               .passed = own ? own->estimate.load.passed : 0};
    estimate.load.cores = mixture_mean(&estimate.load.forecast.cores[0]);
    memcpy(estimate.load.resources, group->wanted, sizeof group->wanted);
    return estimate;
}

static const SlowdownStats *slowdown_stats_for(History *history, const Signature *signature,
                                               MatchLevel level)
{
    const SlowdownStats *closer = history_slowdown_stats(history, signature, MATCH_SETTINGS);
    return level == MATCH_SHAPE && closer->runs >= ENOUGH_RUNS
               ? closer
               : history_slowdown_stats(history, signature, level);
}

ConcurrencyLimit estimate_crowd(const Group *group, const Job *job, const Forecast *forecast,
                                double waiting)
{
    const Queue *queue = group->queue;
    bool by_program = forecast->basis == BASIS_LIKE_JOBS && forecast->match_level == MATCH_PROGRAM;
    MatchLevel level = by_program ? MATCH_PROGRAM : MATCH_SHAPE;
    ConcurrencyLimit crowd = {.history = slowdown_stats_for(queue->history, &job->signature, level),
                              .cores = group->zone->cores,
                              .waiting = waiting,
                              .waits_for_disk = forecast->waits_for_disk,
                              .io_pressure = monitor_io_pressure(queue->monitor)};
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        const Load *load = &active->estimate.load;
        if (load->stopped || (load->background && !group->batch->background))
            continue;
        if (active->run.signature.key[level] == job->signature.key[level]) {
            crowd.like_running++;
            crowd.oldest_seconds = fmax(crowd.oldest_seconds, active->sampled_seconds);
        }
        crowd.disk_jobs += load->forecast.waits_for_disk;
        crowd.disk_unmeasured |= load->forecast.waits_for_disk && active->sampled_seconds < 1;
    }
    return crowd;
}

double estimate_like_running(const Queue *queue, const Signature *signature, MatchLevel level)
{
    double count = 0;
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        count += !active->estimate.load.stopped &&
                 active->run.signature.key[level] == signature->key[level];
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
