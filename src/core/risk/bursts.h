#pragma once

/* Tasks wobble on their own, but they burst together: the workers of one service, the jobs of one
 * sweep. A sum of independent forecasts misses that, so cores are kept free for a shared burst. */

#include "base/mixture.h"

/* The standard deviation, in cores, that the task owes to rare bursts: steps in which it at least
 * doubles, and comes halfway to its quota. Those of tasks that burst together add up. */
double bursts_deviation(const Mixture *task);
