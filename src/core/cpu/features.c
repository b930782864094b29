#include "core/cpu/features.h"

#include <math.h>

#include "core/cpu/forecast.h"
#include "core/cpu/quick.h"

#define ODDS 24
#define LOGS 16
/* Use below this share of the quota is all much the same. */
#define FAINT 1e-3F
#define PRIOR_CASES 2.0F

/* Grouped by how they are scaled, so that each group takes one vector loop. */
typedef struct {
    float *odds;
    float *logs;
    float *plain;
} Pens;

static float deviation(float mean, float square)
{
    return sqrtf(MAX(0, square - mean * mean));
}

INLINED void describe_own(Pens *pens, const UsageWindow *track, float unit)
{
    const Series *cpu = &track->cpu;
    float count = (float)MAX(track->age, 1), mean = (float)cpu->sum / count;
    float recent_peak = 0, recent_low = cpu->latest[0];
    for (size_t i = 0; i < MIN(track->age, SERIES_LATEST); i++) {
        recent_peak = MAX(recent_peak, cpu->latest[i]);
        recent_low = MIN(recent_low, cpu->latest[i]);
    }
    /* Steps before the first read as the mean. Lags 8 to 11 lie 12 steps before each horizon. */
    static const size_t lags[] = {0, 1, 2, 3, 4, 5, 8, 9, 10, 11};
    for (size_t i = 0; i < G_N_ELEMENTS(lags); i++)
        *pens->plain++ = unit * (lags[i] < track->age ? cpu->latest[lags[i]] : mean);
    *pens->plain++ = unit * mean;
    *pens->plain++ = unit * cpu->slow_average;
    *pens->plain++ = unit * recent_peak;
    *pens->plain++ = (float)(track->age == 0);
    *pens->plain++ = 1 / count;
    *pens->odds++ = unit * cpu->latest[track->age > 1];
    *pens->odds++ = unit * mean;
    *pens->odds++ = unit * cpu->quick_average;
    *pens->odds++ = unit * cpu->slow_average;
    *pens->odds++ = unit * track->peak;
    *pens->odds++ = unit * recent_low;
    *pens->odds++ = unit * recent_peak;
    *pens->logs++ = 20 * unit * track->swing;
    *pens->logs++ = 20 * unit * deviation(mean, (float)cpu->squares / count);
    *pens->logs++ = 20 * unit * fabsf(cpu->latest[0] - cpu->latest[track->age > 1]);
    *pens->logs++ = 20 * unit * (cpu->latest[0] - track->low);
    *pens->logs++ = ((float)track->age + 1) / 8;
    *pens->logs++ = ((float)track->held_for + 1) / 4;
}

INLINED void describe_name_stats(Pens *pens, const NameStats *name_stats, float unit)
{
    *pens->plain++ = unit * name_stats->mean;
    *pens->plain++ = unit * name_stats->recent;
    *pens->plain++ = unit * name_stats->first;
    *pens->plain++ = unit * name_stats->peak;
    *pens->odds++ = unit * name_stats->mean;
    *pens->odds++ = unit * name_stats->recent;
    *pens->odds++ = unit * name_stats->peak;
    *pens->odds++ = name_stats->busy;
    *pens->logs++ = 20 * unit * name_stats->swing;
    *pens->logs++ = 20 * unit * deviation(name_stats->mean, name_stats->square);
    *pens->logs++ = 20 * unit * deviation(name_stats->first, name_stats->first_square);
    *pens->logs++ = (name_stats->steps + 1) / 100;
}

INLINED void describe_hazards(Pens *pens, const UsageWindow *track, const GroupStats *group_stats,
                              float unit)
{
    Hazard hazards[PEER_KINDS][FORECAST_HORIZONS];
    for (Peers peers = 0; peers < PEER_KINDS; peers++)
        group_stats_hazards(group_stats, track, peers, hazards[peers], FORECAST_HORIZONS);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        const Hazard *all = &hazards[PEERS_ALL][horizon];
        float hazard = (all->ends + PRIOR_CASES / (float)(track->age + horizon + 2)) /
                       (all->count + PRIOR_CASES);
        *pens->odds++ = hazard;
        for (Peers peers = PEERS_AT_LEVEL; peers < PEER_KINDS; peers++)
            *pens->odds++ = (hazards[peers][horizon].ends + PRIOR_CASES * hazard) /
                            (hazards[peers][horizon].count + PRIOR_CASES);
        /* How far from the task's latest use its namesakes went at that age. */
        const Hazard *named = &hazards[PEERS_BY_NAME][horizon];
        float lived = named->count - named->ends;
        float latest = (float)(track->cpu.latest[0] / track->request);
        *pens->plain++ = unit * (named->use - lived * latest) / (lived + 1);
    }
    *pens->logs++ = (hazards[PEERS_AT_LEVEL][0].count + 1) / 4;
    *pens->logs++ = (hazards[PEERS_BY_NAME][0].count + 1) / 4;
}

VECTORISED size_t features_describe(const UsageWindow *track, const GroupStats *group_stats,
                                    float *row, double *quota)
{
    NameStats name_stats = group_stats_name_stats(group_stats, track);
    *quota = MAX(track->request * MAX(1, name_stats.peak), track->peak);
    float per_core = (float)(1 / *quota), per_request = (float)(track->request / *quota);
    memset(row, 0, FEATURES * sizeof *row);
    Pens pens = {row, row + ODDS, row + ODDS + LOGS};
    *pens.odds++ = track->age ? per_core * track->cpu.latest[0]
                   : name_stats.steps > 0
                       ? per_request * (track->name ? name_stats.last : name_stats.first)
                       : 0.5F;
    *pens.plain++ = (float)(track->name != 0);
    *pens.logs++ = (float)track->request / 4;
    *pens.logs++ = per_request;
    describe_own(&pens, track, per_core);
    describe_name_stats(&pens, &name_stats, per_request);
    describe_hazards(&pens, track, group_stats, per_request);
    for (size_t i = 0; i < ODDS; i++) {
        float share = quick_clamp(row[i], 0, 1);
        row[i] = FEATURES_ODDS_SCALE * quick_log((share + FAINT) / (1 - share + FAINT));
    }
    for (size_t i = ODDS; i < ODDS + LOGS; i++)
        row[i] = 0.4F * quick_log(quick_clamp(row[i], 5 * FAINT, 1e3F));
    for (size_t i = ODDS + LOGS; i < FEATURES; i++)
        row[i] = 2 * quick_clamp(row[i], -1, 1);
    return FEATURES;
}
