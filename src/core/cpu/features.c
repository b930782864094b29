#include "core/cpu/features.h"

#include <math.h>

#include "core/cpu/fast_math.h"
#include "core/cpu/forecast.h"

/* A row has this many inputs that are scaled as log odds, then this many that are scaled as
 * logarithms, and then the linear ones. */
#define ODDS 24
#define LOGS 16
/* Is added to a share before its log odds are taken. A judgement: differences below a thousandth of
 * the quota do not matter. */
#define LEAST_SHARE 1e-3F
/* The weight of the prior in each hazard rate, in cases. A judgement: a weak prior, as in Laplace's
 * rule of succession. */
#define PRIOR_CASES 2.0F

/* Where the next input of each scaling goes. Inputs are grouped by their scaling, so that each
 * group takes one vector loop. The factors in the functions below only bring typical values near
 * 1. */
typedef struct {
    float *odds;
    float *logs;
    float *plain;
} Cursors;

static float deviation(float mean, float square)
{
    return sqrtf(MAX(0, square - mean * mean));
}

INLINED void describe_own(Cursors *next, const UsageWindow *window, float unit)
{
    const Series *cpu = &window->cpu;
    float count = (float)MAX(window->age, 1), mean = (float)cpu->sum / count;
    float recent_peak = 0, recent_low = cpu->latest[0];
    for (size_t i = 0; i < MIN(window->age, SERIES_LATEST); i++) {
        recent_peak = MAX(recent_peak, cpu->latest[i]);
        recent_low = MIN(recent_low, cpu->latest[i]);
    }
    /* Steps before the first read as the mean. Lags 8 to 11 lie 12 steps before each horizon. */
    static const size_t lags[] = {0, 1, 2, 3, 4, 5, 8, 9, 10, 11};
    for (size_t i = 0; i < G_N_ELEMENTS(lags); i++)
        *next->plain++ = unit * (lags[i] < window->age ? cpu->latest[lags[i]] : mean);
    *next->plain++ = unit * mean;
    *next->plain++ = unit * cpu->slow_average;
    *next->plain++ = unit * recent_peak;
    *next->plain++ = (float)(window->age == 0);
    *next->plain++ = 1 / count;
    *next->odds++ = unit * cpu->latest[window->age > 1];
    *next->odds++ = unit * mean;
    *next->odds++ = unit * cpu->quick_average;
    *next->odds++ = unit * cpu->slow_average;
    *next->odds++ = unit * window->peak;
    *next->odds++ = unit * recent_low;
    *next->odds++ = unit * recent_peak;
    *next->logs++ = 20 * unit * window->swing;
    *next->logs++ = 20 * unit * deviation(mean, (float)cpu->squares / count);
    *next->logs++ = 20 * unit * fabsf(cpu->latest[0] - cpu->latest[window->age > 1]);
    *next->logs++ = 20 * unit * (cpu->latest[0] - window->low);
    *next->logs++ = ((float)window->age + 1) / 8;
    *next->logs++ = ((float)window->held_for + 1) / 4;
}

INLINED void describe_name_stats(Cursors *next, const NameStats *stats, float unit)
{
    *next->plain++ = unit * stats->mean;
    *next->plain++ = unit * stats->recent;
    *next->plain++ = unit * stats->first;
    *next->plain++ = unit * stats->peak;
    *next->odds++ = unit * stats->mean;
    *next->odds++ = unit * stats->recent;
    *next->odds++ = unit * stats->peak;
    *next->odds++ = stats->busy;
    *next->logs++ = 20 * unit * stats->swing;
    *next->logs++ = 20 * unit * deviation(stats->mean, stats->square);
    *next->logs++ = 20 * unit * deviation(stats->first, stats->first_square);
    *next->logs++ = (stats->steps + 1) / 100;
}

INLINED void describe_hazards(Cursors *next, const UsageWindow *window,
                              const GroupStats *group_stats, float unit)
{
    Hazard hazards[PEER_KINDS][FORECAST_HORIZONS];
    for (Peers peers = 0; peers < PEER_KINDS; peers++)
        group_stats_hazards(group_stats, window, peers, hazards[peers], FORECAST_HORIZONS);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        const Hazard *all = &hazards[PEERS_ALL][horizon];
        float hazard = (all->ends + PRIOR_CASES / (float)(window->age + horizon + 2)) /
                       (all->count + PRIOR_CASES);
        *next->odds++ = hazard;
        for (Peers peers = PEERS_AT_LEVEL; peers < PEER_KINDS; peers++)
            *next->odds++ = (hazards[peers][horizon].ends + PRIOR_CASES * hazard) /
                            (hazards[peers][horizon].count + PRIOR_CASES);
        /* How far tasks of the same name were, at that age, from this task's latest use. */
        const Hazard *named = &hazards[PEERS_BY_NAME][horizon];
        float lived = named->count - named->ends;
        float latest = (float)(window->cpu.latest[0] / window->request);
        *next->plain++ = unit * (named->use - lived * latest) / (lived + 1);
    }
    *next->logs++ = (hazards[PEERS_AT_LEVEL][0].count + 1) / 4;
    *next->logs++ = (hazards[PEERS_BY_NAME][0].count + 1) / 4;
}

VECTORISED size_t features_describe(const UsageWindow *window, const GroupStats *group_stats,
                                    float *row, double *quota)
{
    NameStats stats = group_stats_of_name(group_stats, window);
    *quota = MAX(window->request * MAX(1, stats.peak), window->peak);
    float per_core = (float)(1 / *quota), per_request = (float)(window->request / *quota);
    memset(row, 0, FEATURES * sizeof *row);
    Cursors next = {row, row + ODDS, row + ODDS + LOGS};
    *next.odds++ = window->age       ? per_core * window->cpu.latest[0]
                   : stats.steps > 0 ? per_request * (window->name ? stats.last : stats.first)
                                     : 0.5F;
    *next.plain++ = (float)(window->name != 0);
    *next.logs++ = (float)window->request / 4;
    *next.logs++ = per_request;
    describe_own(&next, window, per_core);
    describe_name_stats(&next, &stats, per_request);
    describe_hazards(&next, window, group_stats, per_request);
    for (size_t i = 0; i < ODDS; i++) {
        float share = fast_clamp(row[i], 0, 1);
        row[i] = FEATURES_ODDS_SCALE * fast_log((share + LEAST_SHARE) / (1 - share + LEAST_SHARE));
    }
    for (size_t i = ODDS; i < ODDS + LOGS; i++)
        row[i] = 0.4F * fast_log(fast_clamp(row[i], 5 * LEAST_SHARE, 1e3F));
    for (size_t i = ODDS + LOGS; i < FEATURES; i++)
        row[i] = 2 * fast_clamp(row[i], -1, 1);
    return FEATURES;
}
