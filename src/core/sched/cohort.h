#pragma once

/* Like tasks that started together, such as those of an array, are one risk. One forecast stands
 * for them all, so they are all wrong together: they start higher than their name had led to
 * expect, or all leave an idle prelude. The machine must hold them if each comes out high. */

#include "core/cpu/forecast.h"
#include "core/cpu/rise.h"

typedef struct {
    double cores;      /* high for the tasks that have company, and less for the others */
    GHashTable *alone; /* by cohort, what its first member adds once a second comes */
} CohortSum;

typedef struct {
    RiseForecast rises;
    double risk;
    CohortSum next; /* in the next step, where only tasks that start now have cohorts */
    CohortSum life;
} Cohorts;

/* Starts a step. cohorts may be zeroed memory. */
void cohorts_reset(Cohorts *cohorts, const RiseForecast *rises, double risk);
void cohorts_clear(Cohorts *cohorts);

/* Tasks with no name are taken to have the same. */
void cohorts_add(Cohorts *cohorts, const UsageWindow *track,
                 const Mixture cores[FORECAST_HORIZONS]);
bool cohorts_fit(const Cohorts *cohorts, const UsageWindow *candidate,
                 const Mixture cores[FORECAST_HORIZONS], double capacity);
