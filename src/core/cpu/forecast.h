#pragma once

#include <math.h>

#include "base/mixture.h"
#include "base/signature.h"

/* Steps ahead, as in Verin (MIPT, 2017). */
#define FORECAST_HORIZONS 4
/* Seconds. The kernel counts CPU time too coarsely for less, and public traces have the longest. */
#define FORECAST_SHORTEST_STEP 1.0
#define FORECAST_LONGEST_STEP 300.0

typedef enum {
    BASIS_REQUEST,
    BASIS_OWN_SAMPLES,
    BASIS_LIKE_JOBS,
    BASIS_MODEL,
} ForecastBasis;

/* A task's CPU demand in each of the next steps. The last also stands for the rest of its life. */
typedef struct {
    Mixture cores[FORECAST_HORIZONS];
    double peak;        /* the cores that it may rise to later in its life */
    double correlation; /* from 0 to 1: how alike tasks are that start one after the other */
    ForecastBasis basis;
    MatchLevel match_level; /* of the like jobs */
    size_t like_jobs;
    bool is_whole_life; /* like jobs show the whole of its life */
    bool waits_for_disk;
} Forecast;

/* The step that suits jobs of this length: the horizons span it, within the limits. */
static inline double forecast_step(double job_seconds)
{
    return fmin(fmax(job_seconds / FORECAST_HORIZONS, FORECAST_SHORTEST_STEP),
                FORECAST_LONGEST_STEP);
}
