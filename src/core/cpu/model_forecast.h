#pragma once

#include <stdbool.h>

#include "core/cpu/forecast.h"

/* After the next four steps comes one this many ahead, which brim's method alone forecasts.
 * That is two hours of a usual trace, the warm-up of Bashir et al. */
#define MODEL_FORECAST_FAR FORECAST_HORIZONS
#define MODEL_FORECAST_FAR_STEPS 24
#define MODEL_FORECAST_HORIZONS (FORECAST_HORIZONS + 1)

/* What a forecaster expects of a task. */
typedef struct {
    bool has_distribution;
    double mean[FORECAST_HORIZONS]; /* cores, if it has no distribution */
    double
        ending[MODEL_FORECAST_HORIZONS]; /* the probability that it ends since the horizon before */
    Mixture use[MODEL_FORECAST_HORIZONS]; /* unless it has ended */
} ModelForecast;

/* Its use, which is 0 once it has ended. With is_running it is known to see the first step. */
Mixture model_forecast_use(const ModelForecast *forecast, size_t horizon, bool is_running);
double model_forecast_mean(const ModelForecast *forecast, size_t horizon);
/* What admission goes by, for a task that runs: 1, 2 and 4 steps ahead, and far ahead. */
void model_forecast_for_admission(const ModelForecast *forecast, Mixture cores[FORECAST_HORIZONS]);
