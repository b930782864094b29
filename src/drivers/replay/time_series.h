#pragma once

/* A total for each step of a replay, in fixed space: the bins double in width when they run out. A
 * zeroed struct is empty. */

#include <stddef.h>

/* A judgement: about one point for every two pixels of a report's chart. */
#define TIME_SERIES_BINS 400

typedef struct {
    size_t steps;
    unsigned doublings;
    double latest; /* the total of the latest step */
    double sums[TIME_SERIES_BINS];
    double highs[TIME_SERIES_BINS];
} TimeSeries;

/* Adds to the total of a step, which is no earlier than the latest. value is 0 or more. */
void time_series_add(TimeSeries *series, size_t step, double value);

typedef struct {
    double middle; /* in steps */
    double mean;
    double high;
} Bin;

size_t time_series_bins(const TimeSeries *series);
Bin time_series_bin(const TimeSeries *series, size_t place);
