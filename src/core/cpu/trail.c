#include "core/cpu/trail.h"

#include <string.h>

bool trail_add(Trail *trail, double seconds, double cores, double step)
{
    trail->open_seconds += seconds;
    trail->open_core_seconds += seconds * cores;
    if (trail->open_seconds < step)
        return false;
    memmove(trail->cores + 1, trail->cores, (TRAIL_STEPS - 1) * sizeof *trail->cores);
    trail->cores[0] = trail->open_core_seconds / trail->open_seconds;
    trail->count += trail->count < TRAIL_STEPS;
    trail->open_seconds = trail->open_core_seconds = 0;
    return true;
}
