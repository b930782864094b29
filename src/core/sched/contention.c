#include "core/sched/contention.h"

#include <math.h>

#define TOLERATED_DELAY 0.15
/* Further below full, queueing comes from how the kernel places threads, and backing off more
 * would cost throughput and spare no delay. */
#define RELAXED_LOAD 0.95
#define SMOOTHING 0.25

void contention_observe(Contention *contention, double stretch)
{
    if (isfinite(stretch))
        contention->delay += SMOOTHING * (fmin(stretch - 1, 1) - contention->delay);
}

double contention_load(const Contention *contention)
{
    return contention->delay > TOLERATED_DELAY ? RELAXED_LOAD : INFINITY;
}
