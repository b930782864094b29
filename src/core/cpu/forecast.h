#pragma once

#include "base/mixture.h"
#include "base/run.h"
#include "core/cpu/trail.h"

#define FORECAST_HORIZONS 4

typedef enum {
    BASIS_REQUEST,
    BASIS_OWN_SAMPLES,
    BASIS_LIKE_JOBS,
    BASIS_MODEL,
} ForecastBasis;

/* A job's CPU demand in each of the next steps. The last also answers for the rest of its life,
 * so that jobs with an idle prelude do not all get in during it. */
typedef struct {
    Mixture cores[FORECAST_HORIZONS];
    ForecastBasis basis;
    MatchLevel match_level; /* of the like jobs */
    size_t like_jobs;
    bool waits_for_disk;
} Forecast;

typedef struct {
    const Signature *signature;
    int64_t batch;
    double request; /* cores that it counts as while nothing is known */
    const Run *own; /* NULL until it starts, as is the trail */
    const Trail *trail;
    const SimilarRuns *similar_runs; /* one for each level of likeness */
    double step;
    bool is_stated;    /* the request is the user's own */
    bool ignores_ends; /* the caller knows better when it ends */
} ForecastInput;

Forecast forecast_make(const ForecastInput *input);

/* The step that suits a job of this length: the horizons span it, within limits. */
double forecast_step(double job_seconds);
/* Whether a running job has been seen for long enough to go by. */
bool forecast_is_measured(const Run *run);
