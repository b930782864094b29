#pragma once

/* What has been seen of one task, in fixed space. */

#include "base/trace.h"

/* The order of Verin's autoregression, which looks furthest back. */
#define SERIES_LATEST 16

/* Zeroed memory has no value yet. */
typedef struct {
    float latest[SERIES_LATEST]; /* newest first, padded with zeros */
    double sum;
    double squares;
    float quick_average; /* moving, keeping 0.5 of itself at each step */
    float slow_average;  /* keeping 0.8 */
} Series;

typedef struct {
    int64_t name; /* 0 for none */
    size_t age;   /* in steps seen */
    double request;
    double lag; /* the share of each step that a slow node costs it */
    Series cpu; /* in cores, as are the next four */
    float peak;
    float class_peaks[2]; /* in its present age class, and in the one before */
    float low;
    float swing;     /* a moving average of the change from step to step */
    size_t held_for; /* steps since the last marked change */
    size_t other_count;
    Series *others;      /* its other measures, which only the published methods use */
    double open_seconds; /* of the step that is still filling */
    double open_core_seconds;
} UsageWindow;

/* Adds to the step that is filling. If that ends it, it returns the step's mean, for
 * usage_window_add; else NAN. */
double usage_window_fill(UsageWindow *window, double seconds, double cores, double step);
/* others has a value for each of the window's other series. An unknown one repeats its last. */
void usage_window_add(UsageWindow *window, double cores, double request, const float *others);
/* Of its CPU use, 0 before the first step. */
double usage_window_mean(const UsageWindow *window);
/* Its highest use in about the latest 30% to 50% of its life: this age class and the one before. */
double usage_window_recent_peak(const UsageWindow *window);

/* Age classes begin at 0, 1, 2, 3, 4, 6, 8, 12, 16, 24 steps and so on: two for each doubling. */
size_t usage_window_age_class(size_t age);
