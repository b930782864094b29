#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SLOWDOWN_STATS_LEVELS 13

/* The log run times of one kind of job when about 2^level of them ran at once. */
typedef struct {
    double runs;  /* ever */
    double count; /* that the mean stands for */
    double mean;
    double variance;
    int64_t serial; /* of the latest run */
} SlowdownLevel;

/* Whether a kind of job slows down in company. Zeroed memory knows nothing. */
typedef struct {
    SlowdownLevel levels[SLOWDOWN_STATS_LEVELS];
    int64_t runs;
} SlowdownStats;

/* Learns from a run that had, on average, crowd like jobs running, itself included. */
void slowdown_stats_learn(SlowdownStats *stats, double concurrency, double seconds);
int slowdown_stats_level(double concurrency);
/* Whether what a store holds can be used. */
bool slowdown_stats_is_sound(const SlowdownStats *stats);
