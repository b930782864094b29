#pragma once

/* Replays a log under EASY backfilling, with a predictor's estimates. A job ends at its limit at
 * the latest, and never because of a prediction. */

#include "runtime/predictor.h"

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
