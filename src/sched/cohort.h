#pragma once

/* Young tasks that are alike so far, such as those of an array. One forecast stands for them all,
 * so they are all wrong together: they start higher than their name had led to expect, or all
 * leave an idle prelude. The machine must hold them if each comes out high. */

#include "usage/forecast.h"
#include "usage/track.h"

typedef struct {
    double cores;      /* the means of all tasks, and the rise of those that have company */
    GHashTable *alone; /* by cohort, the rise of its first member until a second comes */
} CohortSum;

typedef struct {
    double deviations; /* above the mean, that count as high */
    CohortSum next;    /* where only tasks that start now have cohorts */
    CohortSum far;
} Cohorts;

/* Starts a step. cohorts may be zeroed memory. */
void cohorts_reset(Cohorts *cohorts, double risk);
void cohorts_clear(Cohorts *cohorts);

/* Tasks with no name are taken to have the same. */
void cohorts_add(Cohorts *cohorts, const Track *track, const Mixture cores[FORECAST_HORIZONS]);
bool cohorts_fit(const Cohorts *cohorts, const Track *candidate,
                 const Mixture cores[FORECAST_HORIZONS], double capacity);
