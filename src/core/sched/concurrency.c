#include "core/sched/concurrency.h"

#include <math.h>
#include <stddef.h>

/* The next five were chosen on the batches of bench/batches. A proven number of like jobs lets so
 * many times more be tried. A job may take this factor longer for running in company. */
#define GROWTH 4
#define TOLERATED_SLOWDOWN 1.25
/* Standard errors beyond that slowdown, at which it is sure and at which it is suspected. A number
 * of jobs under suspicion must be tried for so many rounds. */
#define SURELY_SLOWER 2.5
#define PERHAPS_SLOWER 1.0
#define DOUBTFUL_ROUNDS 3
/* The share of time stalled on I/O at which a disk counts as saturated. It is a judgement. */
#define HIGH_IO_PRESSURE 0.2
/* While no like job has ended, each such number of seconds adds one job a core. It is a judgement:
 * a few samples by then show what the job uses. */
#define FIRST_PATIENCE 1.5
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
    bool by_program =
        task->forecast.basis == BASIS_LIKE_JOBS && task->forecast.match_level == MATCH_PROGRAM;
    MatchLevel level = by_program ? MATCH_PROGRAM : MATCH_SHAPE;
    const SlowdownStats *history = params->slowdown_stats(params->data, signature, MATCH_SETTINGS);
    if (by_program || history->runs < ENOUGH_RUNS)
        history = params->slowdown_stats(params->data, signature, level);
    const SimilarGroup *like = similar_group(&cluster->similar, task, level);
    const GList *oldest = like->tasks.head;
    while (oldest && !competes(oldest->data, task))
        oldest = oldest->next;
    const int *disk = cluster->similar.disk_tasks;
    ConcurrencyLimit limit = {.history = history,
                              .cores = node->cores,
                              .like_running =
                                  like->running[0] + (task->is_background ? like->running[1] : 0),
                              .oldest_seconds = oldest ? ((const Task *)oldest->data)->age : 0,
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

static double standard_error(const SlowdownStats *history, const SlowdownLevel *a,
                             const SlowdownLevel *b)
{
    const double prior_deviation = 0.15;
    double squares = prior_deviation * prior_deviation, freedom = 1;
    for (int level = 0; level < SLOWDOWN_STATS_LEVELS; level++) {
        const SlowdownLevel *seen = &history->levels[level];
        squares += seen->count * seen->variance;
        freedom += fmax(0, seen->count - 1);
    }
    return sqrt(squares / freedom * (1 / a->count + 1 / b->count));
}

static Verdict limit_by_slowdown(const ConcurrencyLimit *jobs)
{
    const SlowdownStats *history = jobs->history;
    double cores = fmax(1, ceil(jobs->cores)), limit = cores, patience = FIRST_PATIENCE;
    const SlowdownLevel *base = NULL;
    for (int level = 0; level < SLOWDOWN_STATS_LEVELS; level++) {
        const SlowdownLevel *seen = &history->levels[level];
        if (!(seen->count > 0))
            continue;
        /* Up to one job a core is the yardstick: that much would run without brim. */
        if (!base || (ldexp(1, level) <= cores && seen->count >= base->count))
            base = seen;
        double excess = seen->mean - base->mean - log(TOLERATED_SLOWDOWN);
        double errors = excess / standard_error(history, base, seen);
        if (errors > SURELY_SLOWER) {
            if (!is_fresh(history, level))
                break;
            return (Verdict){.hold = HOLD_SLOWDOWN, .limit = fmax(cores, ldexp(1, level - 1))};
        }
        /* Where a service takes jobs in turn, the first few of any number end quickly. */
        double rounds = errors > PERHAPS_SLOWER ? DOUBTFUL_ROUNDS : M_SQRT1_2;
        bool is_proven = seen->runs >= floor(ldexp(rounds, level));
        limit = fmax(limit, ldexp(is_proven ? GROWTH : 0, level));
        patience = fmax(FIRST_PATIENCE, 2 * GROWTH * exp(seen->mean));
    }
    limit *= fmax(1, jobs->oldest_seconds / patience);
    return (Verdict){.hold = HOLD_RAMP, .limit = floor(limit)};
}

/* On a saturated disk, halves the jobs for as long as that costs no throughput. Never to one,
 * which would leave the disk idle whenever it computes. */
static double limit_on_busy_disk(const ConcurrencyLimit *jobs)
{
    double limit = fmax(1, ceil(jobs->cores));
    for (int level = slowdown_stats_level(limit); level > 1; level--) {
        const SlowdownLevel *more = &jobs->history->levels[level], *fewer = more - 1;
        if (more->count < TRIAL_RUNS || !is_fresh(jobs->history, level))
            break;
        /* A trial costs up to a round, which only a long batch can spare. */
        if (fewer->count < TRIAL_RUNS)
            return jobs->waiting >= 8 * limit ? ldexp(1, level - 1) : limit;
        if (more->mean - fewer->mean < log(2 * 0.9))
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
    return limit_by_slowdown(jobs);
}

Verdict concurrency_check(const ConcurrencyLimit *jobs)
{
    if (jobs->waits_for_disk) {
        double limit = jobs->disk_unmeasured ? fmax(1, ceil(jobs->cores)) : INFINITY;
        if (disk_is_busy(jobs))
            limit = limit_on_busy_disk(jobs);
        if (jobs->disk_jobs >= limit)
            return (Verdict){.hold = HOLD_DISK, .value = jobs->disk_jobs, .limit = limit};
    }
    Verdict verdict = limit_by_slowdown(jobs);
    verdict.value = jobs->like_running;
    return verdict.value >= verdict.limit ? verdict : (Verdict){0};
}
