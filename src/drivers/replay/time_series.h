#pragma once

/* A total over the steps of a replay, in fixed space: the bins double in width when they run out.
 * Zeroed memory has no step yet. */

#include <stddef.h>

#define TIME_SERIES_BINS 400

typedef struct {
    size_t steps;
    unsigned doublings;
    double latest; /* the total of the latest step */
    double sums[TIME_SERIES_BINS];
    double highs[TIME_SERIES_BINS];
} TimeSeries;

/* Adds to the total of a step, which is no earlier than the latest. value is 0 or more. */
void time_series_add(TimeSeries *time_series, size_t step, double value);

typedef struct {
    double middle; /* in steps */
    double mean;
    double high;
} Bin;

size_t time_series_legs(const TimeSeries *time_series);
Bin time_series_leg(const TimeSeries *time_series, size_t place);
