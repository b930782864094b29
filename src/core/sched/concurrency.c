#include "core/sched/concurrency.h"

#include <math.h>
#include <stddef.h>

#define GROWTH 4
#define TOLERATED_SLOWDOWN 1.25
/* In standard errors beyond that. */
#define SURELY_SLOWER 2.5
#define PERHAPS_SLOWER 1.0
#define DOUBTFUL_ROUNDS 3
#define HIGH_IO_PRESSURE 0.2
/* While no like job has ended, each such period of running adds one job a core. */
#define FIRST_PATIENCE 1.5
#define TRIAL_RUNS 3

/* Evidence fades after this many later rounds, so that a wider crowd gets tried again. */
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

static Verdict limit_by_slowdown(const ConcurrencyLimit *crowd)
{
    const SlowdownStats *history = crowd->history;
    double cores = fmax(1, ceil(crowd->cores)), limit = cores, patience = FIRST_PATIENCE;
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
        /* Where a service takes jobs in turn, the first few of any crowd end quickly. */
        double rounds = errors > PERHAPS_SLOWER ? DOUBTFUL_ROUNDS : M_SQRT1_2;
        bool is_proven = seen->runs >= floor(ldexp(rounds, level));
        limit = fmax(limit, ldexp(is_proven ? GROWTH : 0, level));
        patience = fmax(FIRST_PATIENCE, 2 * GROWTH * exp(seen->mean));
    }
    limit *= fmax(1, crowd->oldest_seconds / patience);
    return (Verdict){.hold = HOLD_RAMP, .limit = floor(limit)};
}

/* On a saturated disk, halves the jobs for as long as that costs no throughput. Never to one,
 * which would leave the disk idle whenever it computes. */
static double limit_on_busy_disk(const ConcurrencyLimit *crowd)
{
    double limit = fmax(1, ceil(crowd->cores));
    for (int level = slowdown_stats_level(limit); level > 1; level--) {
        const SlowdownLevel *more = &crowd->history->levels[level], *fewer = more - 1;
        if (more->count < TRIAL_RUNS || !is_fresh(crowd->history, level))
            break;
        /* A trial costs up to a round, which only a long batch can spare. */
        if (fewer->count < TRIAL_RUNS)
            return crowd->waiting >= 8 * limit ? ldexp(1, level - 1) : limit;
        if (more->mean - fewer->mean < log(2 * 0.9))
            break;
        limit = ldexp(1, level - 1);
    }
    return limit;
}

static bool disk_is_busy(const ConcurrencyLimit *crowd)
{
    return crowd->waits_for_disk && crowd->io_pressure > HIGH_IO_PRESSURE;
}

Verdict concurrency_limit(const ConcurrencyLimit *crowd)
{
    if (disk_is_busy(crowd))
        return (Verdict){.hold = HOLD_DISK, .limit = limit_on_busy_disk(crowd)};
    return limit_by_slowdown(crowd);
}

Verdict concurrency_check(const ConcurrencyLimit *crowd)
{
    if (crowd->waits_for_disk) {
        double limit = crowd->disk_unmeasured ? fmax(1, ceil(crowd->cores)) : INFINITY;
        if (disk_is_busy(crowd))
            limit = limit_on_busy_disk(crowd);
        if (crowd->disk_jobs >= limit)
            return (Verdict){.hold = HOLD_DISK, .value = crowd->disk_jobs, .limit = limit};
    }
    Verdict verdict = limit_by_slowdown(crowd);
    verdict.value = crowd->like_running;
    return verdict.value >= verdict.limit ? verdict : (Verdict){0};
}
