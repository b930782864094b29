#pragma once

/* Scores a forecaster on a trace. Use is in requests, and 0 once a task has ended. */

#include "drivers/learn/playback.h"
#include "drivers/replay/pairs.h"
#include "drivers/replay/time_series.h"

#define FORECASTING_LEVELS 4

/* 0.5, 0.1, 0.01 and 0.001. */
extern const double forecasting_levels[FORECASTING_LEVELS];

typedef struct {
    double r2; /* NAN where use never varies, as are the next */
    double r2_by_horizon[FORECAST_HORIZONS];
    double log_likelihood; /* NAN for a method with no distribution, as are the next */
    /* The share of outcomes above the point that should be exceeded with each level's probability.
     */
    double above[FORECASTING_LEVELS];
    /* These are in cores, and of the forecasts one step ahead. */
    TimeSeries used;
    TimeSeries expected;
    Pairs pairs;
} UsageScore;

/* means, unless NULL, gets the cores for each row and horizon. */
UsageScore forecasting_score(const Trace *trace, const SeriesSet *series,
                             UsageLearner *usage_learner, float (*means)[FORECAST_HORIZONS]);
