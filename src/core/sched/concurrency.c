#include "core/sched/concurrency.h"

#include <math.h>
#include <stddef.h>

/* The share of time stalled on I/O at which a disk counts as saturated. It is a judgement. */
#define HIGH_IO_PRESSURE 0.2
/* Fewer jobs share a saturated disk only if that keeps this share of its throughput. */
#define KEPT_THROUGHPUT 0.98
/* When like jobs neither start nor end for so many seconds, or so many times their usual length,
 * one more a core may start. They may be waiting for it. Both are judgements. */
#define LEAST_PATIENCE 1.5
#define PATIENT_LENGTHS 8
/* A crowd widens a job at a time, so that a refusal is heard before the next job starts. It may
 * grow by its own size so many times in a job's length, and by one a core within the range of
 * seconds. They were chosen on the downloads of bench/programs. */
#define WIDENINGS_A_JOB 8
#define FASTEST_WIDENING 0.06
#define SLOWEST_WIDENING 0.5
/* Jobs that take fewer seconds are too brief to reach a service, and would end during the wait. */
#define UNPACED_SECONDS 0.005
/* The fewest runs that have a mean and a spread worth comparing. */
#define TRIAL_RUNS 3
/* With this many runs, jobs with the very same settings speak for themselves. It is a judgement. */
#define ENOUGH_RUNS 4
/* The kernel's pressure is smoothed over about so many seconds, so a younger job does not show. */
#define PRESSURE_SECONDS 1.0

static bool competes(const Task *other, const Task *task)
{
    return other->state == TASK_RUNNING && !other->is_foreign &&
           other->is_background <= task->is_background;
}

ConcurrencyLimit concurrency_of(const Cluster *cluster, const NodeState *node, const Task *task)
{
    const SchedulerParams *params = &cluster->params;
    const Signature *signature = &task->run->signature;
    const SlowdownStats *history = params->slowdown_stats(params->data, signature, MATCH_SETTINGS);
    if (history->runs < ENOUGH_RUNS)
        history = params->slowdown_stats(params->data, signature, MATCH_SHAPE);
    const SimilarGroup *like = similar_group(&cluster->similar, task, RAMP_LEVEL);
    const int *disk = cluster->similar.disk_tasks;
    const SlowdownStats *kind = params->slowdown_stats(params->data, signature, RAMP_LEVEL);
    ConcurrencyLimit limit = {.history = history,
                              .ramp = &kind->ramp,
                              .slots = node_slots(node),
                              .like_running =
                                  like->running[0] + (task->is_background ? like->running[1] : 0),
                              .widest = like->widest,
                              .widened_seconds = cluster->similar.now - like->widened_at,
                              .quiet_seconds = cluster->similar.now - like->changed_at,
                              .waiting = (double)task->backlog,
                              .waits_for_disk = task->forecast.waits_for_disk,
                              .disk_jobs = disk[0] + (task->is_background ? disk[1] : 0),
                              .io_pressure = node->io_pressure};
    for (guint i = node->tasks->len; i-- > 0 && limit.waits_for_disk;) {
        const Task *other = node->tasks->pdata[i];
        if (other->age >= PRESSURE_SECONDS)
            break;
        limit.disk_unmeasured |= competes(other, task) && other->forecast.waits_for_disk;
    }
    return limit;
}

/* Evidence fades after this many later rounds, so that more jobs at once get tried again. */
static bool is_fresh(const SlowdownStats *history, int level)
{
    const SlowdownLevel *seen = &history->levels[level];
    return seen->count > 0 && (double)(history->runs - seen->serial) < ldexp(100, level);
}

static Verdict limit_by_ramp(const ConcurrencyLimit *jobs)
{
    const Ramp *ramp = jobs->ramp;
    double limit = ramp_limit(ramp, jobs->slots);
    if (ramp->ceiling > 0 && limit >= ramp->ceiling)
        return (Verdict){.hold = HOLD_FAILURES, .limit = limit};
    if (ramp_is_flat(ramp))
        return (Verdict){.hold = HOLD_SLOWDOWN, .limit = limit};
    double patience = fmax(LEAST_PATIENCE, PATIENT_LENGTHS * ramp->base_seconds);
    if (jobs->like_running >= limit && jobs->quiet_seconds >= patience / jobs->slots &&
        (ramp->base_jobs == 0 || jobs->quiet_seconds >= patience))
        limit = jobs->like_running + 1;
    return (Verdict){.hold = HOLD_RAMP, .limit = limit};
}

/* The seconds until the crowd may be wider than it has been. */
static double time_to_widen(const ConcurrencyLimit *jobs)
{
    if (jobs->like_running < fmax(jobs->slots, jobs->widest) ||
        (jobs->ramp->base_jobs > 0 && jobs->ramp->base_seconds < UNPACED_SECONDS))
        return 0;
    double pace = jobs->ramp->base_seconds / (WIDENINGS_A_JOB * jobs->like_running);
    return CLAMP(pace, FASTEST_WIDENING / jobs->slots, SLOWEST_WIDENING / jobs->slots) -
           jobs->widened_seconds;
}

/* On a saturated disk, halves the jobs for as long as that costs no throughput. Never to one,
 * which would leave the disk idle whenever it computes. */
static double limit_on_busy_disk(const ConcurrencyLimit *jobs)
{
    double limit = jobs->slots;
    for (int level = slowdown_stats_level(limit); level > 1; level--) {
        const SlowdownLevel *more = &jobs->history->levels[level], *fewer = more - 1;
        if (more->count < TRIAL_RUNS || !is_fresh(jobs->history, level))
            break;
        /* A trial costs up to a round, which only a long batch can spare. */
        if (fewer->count < TRIAL_RUNS)
            return jobs->waiting >= 8 * limit ? ldexp(1, level - 1) : limit;
        if (more->mean - fewer->mean < log(2 * KEPT_THROUGHPUT))
            break;
        limit = ldexp(1, level - 1);
    }
    return limit;
}

static bool disk_is_busy(const ConcurrencyLimit *jobs)
{
    return jobs->waits_for_disk && jobs->io_pressure > HIGH_IO_PRESSURE;
}

Verdict concurrency_limit(const ConcurrencyLimit *jobs)
{
    if (disk_is_busy(jobs))
        return (Verdict){.hold = HOLD_DISK, .limit = limit_on_busy_disk(jobs)};
    return limit_by_ramp(jobs);
}

Verdict concurrency_check(const ConcurrencyLimit *jobs)
{
    if (jobs->waits_for_disk) {
        double limit = jobs->disk_unmeasured ? jobs->slots : INFINITY;
        if (disk_is_busy(jobs))
            limit = limit_on_busy_disk(jobs);
        if (jobs->disk_jobs >= limit)
            return (Verdict){.hold = HOLD_DISK, .value = jobs->disk_jobs, .limit = limit};
    }
    Verdict verdict = limit_by_ramp(jobs);
    verdict.value = jobs->like_running;
    if (verdict.value >= verdict.limit)
        return verdict;
    double seconds = time_to_widen(jobs);
    return (Verdict){seconds > NODE_ROUNDING ? HOLD_RAMP : HOLD_NONE, verdict.value, verdict.value,
                     .seconds = seconds};
}
