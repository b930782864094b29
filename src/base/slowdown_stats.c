#include "base/slowdown_stats.h"

#include <math.h>

/* The statistics span about this many runs. A judgement: inputs and services change, so older runs
 * must fade. */
#define REMEMBERED_RUNS 8

int slowdown_stats_level(double concurrency)
{
    return (int)fmin(round(log2(fmax(concurrency, 1))), SLOWDOWN_STATS_LEVELS - 1);
}

void slowdown_stats_learn(SlowdownStats *stats, double concurrency, double seconds)
{
    if (!(seconds > 0))
        return;
    SlowdownLevel *level = &stats->levels[slowdown_stats_level(concurrency)];
    level->count = fmin(++level->runs, REMEMBERED_RUNS);
    double share = 1 / level->count, deviation = log(seconds) - level->mean;
    level->mean += share * deviation;
    level->variance = (1 - share) * (level->variance + share * deviation * deviation);
    level->serial = ++stats->runs;
}

bool slowdown_stats_is_sound(const SlowdownStats *stats)
{
    bool sound = stats->runs >= 0 && stats->runs < INT64_MAX / 2 && ramp_is_sound(&stats->ramp);
    for (int i = 0; i < SLOWDOWN_STATS_LEVELS; i++) {
        const SlowdownLevel *level = &stats->levels[i];
        sound &= level->count >= 0 && level->runs >= level->count && level->variance >= 0 &&
                 isfinite(level->runs + level->mean + level->variance) && level->serial >= 0 &&
                 level->serial <= stats->runs;
    }
    return sound;
}
