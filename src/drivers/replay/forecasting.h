#pragma once

/* Scores a forecaster on a trace. Use is in requests, and 0 once a task has ended. */

#include "drivers/learn/playback.h"
#include "drivers/replay/pairs.h"
#include "drivers/replay/time_series.h"

/* The tail probabilities at which calibration is scored: 0.5, 0.1, 0.01 and 0.001. */
#define FORECASTING_LEVELS 4
extern const double forecasting_levels[FORECASTING_LEVELS];

typedef struct {
    double r2; /* this and the next are NAN where use never varies */
    double r2_by_horizon[FORECAST_HORIZONS];
    double log_likelihood; /* this and the next are NAN for a method with no distribution */
    /* For each level, the share of outcomes above the quantile with that tail probability. */
    double above[FORECASTING_LEVELS];
    /* These are in cores, and of the forecasts one step ahead. */
    TimeSeries used;
    TimeSeries expected;
    Pairs pairs;
} UsageScore;

/* If means is not NULL, it gets the forecast cores for each row and horizon. */
UsageScore forecasting_score(const Trace *trace, const SeriesSet *series, UsageLearner *learner,
                             float (*means)[FORECAST_HORIZONS]);
