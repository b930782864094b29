#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/ramp.h"

/* One for each power of two up to 4,096, which is the highest --max-jobs. */
#define SLOWDOWN_STATS_LEVELS 13

/* The log run times of similar jobs when about 2^level of them ran at once. */
typedef struct {
    double runs;  /* all that were ever seen */
    double count; /* the weight of the mean, in runs */
    double mean;
    double variance;
    int64_t serial; /* of the latest run */
} SlowdownLevel;

/* Shows whether similar jobs slow down when more of them run at once. A zeroed struct is empty. */
typedef struct {
    SlowdownLevel levels[SLOWDOWN_STATS_LEVELS];
    int64_t runs;
    Ramp ramp;
} SlowdownStats;

/* Learns from a run. concurrency is the mean number of similar jobs that ran, itself included. */
void slowdown_stats_learn(SlowdownStats *stats, double concurrency, double seconds);
int slowdown_stats_level(double concurrency);
/* Whether statistics that were read from a store have valid values. */
bool slowdown_stats_is_sound(const SlowdownStats *stats);
