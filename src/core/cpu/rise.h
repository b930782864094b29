#pragma once

/* How far tasks may still rise in their life, and whether they rise together.
 *
 * It is a life table with two competing risks: at each age, a request's unused part is either taken
 * up by a new peak, or given back as the task ends. Ages are grouped on a log scale, so no length
 * of time is special. */

#include "core/cpu/usage_window.h"

/* The last age class begins at 786,432 steps, and holds all older tasks. */
#define RISE_AGE_CLASSES 40

/* The headroom of the tasks that reached one age class. A task's headroom is the share of its
 * request that lies above its peak so far. */
typedef struct {
    double entered;
    double gone; /* in this class, by a rise or an end */
    double risen;
} RiseCounts;

/* Zeroed memory has seen no task. */
typedef struct {
    RiseCounts by_age[RISE_AGE_CLASSES];
    /* The rest is about first steps, in the order that tasks started. Use is in requests. */
    double starts;
    double latest;
    double mean;
    double variance;
    double semivariance; /* half the mean squared change from one task to the next */
} RiseTable;

/* Both take the window as it is before any further step is added. */
void rise_observe(RiseTable *table, const UsageWindow *window, double cores);
void rise_end(RiseTable *table, const UsageWindow *window);

/* Zeroed memory expects no rise, and independent tasks. */
typedef struct {
    double share[RISE_AGE_CLASSES]; /* of its headroom, that a task is expected to take up */
    double correlation;             /* of tasks that start one after the other, from 0 to 1 */
    double shape;                   /* of the generalized Pareto tail of a rise */
} RiseForecast;

RiseForecast rise_forecast(const RiseTable *table);
/* The cores that like tasks, rising as one, each stay within for life, except with this risk. */
double rise_bound(const RiseForecast *forecast, const UsageWindow *window, double risk);
