#include "model/crowding.h"

#include <math.h>

/* Older runs fade, since inputs and services change. */
#define REMEMBERED_RUNS 8

int crowding_level(double crowd)
{
    return (int)fmin(round(log2(fmax(crowd, 1))), CROWDING_LEVELS - 1);
}

void crowding_learn(Crowding *crowding, double crowd, double seconds)
{
    if (!(seconds > 0))
        return;
    CrowdLevel *level = &crowding->levels[crowding_level(crowd)];
    level->count = fmin(++level->runs, REMEMBERED_RUNS);
    double share = 1 / level->count, deviation = log(seconds) - level->mean;
    level->mean += share * deviation;
    level->variance = (1 - share) * (level->variance + share * deviation * deviation);
    level->serial = ++crowding->runs;
}

bool crowding_is_sound(const Crowding *crowding)
{
    bool sound = crowding->runs >= 0 && crowding->runs < INT64_MAX / 2;
    for (int i = 0; i < CROWDING_LEVELS; i++) {
        const CrowdLevel *level = &crowding->levels[i];
        sound &= level->count >= 0 && level->runs >= level->count && level->variance >= 0 &&
                 isfinite(level->runs + level->mean + level->variance) && level->serial >= 0 &&
                 level->serial <= crowding->runs;
    }
    return sound;
}
