#pragma once

/* Replays a log under EASY backfilling, with a predictor's estimates. A job ends at its limit at
 * the latest, and never because of a prediction. */

#include "core/runtime/predictor.h"
#include "drivers/replay/time_series.h"

typedef struct {
    const char *predictor;
    double slowdown; /* the mean of max(1, (wait + run) / max(run, 10 s)) */
    double mean_wait;
    double max_wait;
    double utilization;
} BackfillScore;

/* The log must be sorted, and its jobs must fit setup's processors. starts gets each job's. */
BackfillScore backfilling_replay(const JobLog *log, const Predictor *predictor,
                                 const PredictorSetup *setup, double *starts);

/* The processors in use and the jobs that wait, at even steps from the first submission. Both
 * courses come zeroed. Returns the seconds in a step. */
double backfilling_time_series(const JobLog *log, const double *starts, TimeSeries *busy,
                               TimeSeries *waiting);
