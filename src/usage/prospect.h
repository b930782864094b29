#pragma once

#include <stdbool.h>

#include "usage/forecast.h"

/* After the next four steps comes one this many ahead, which brim's method alone forecasts. */
#define PROSPECT_FAR FORECAST_HORIZONS
#define PROSPECT_FAR_STEPS 24
#define PROSPECT_HORIZONS (FORECAST_HORIZONS + 1)

/* What a forecaster expects of a task. */
typedef struct {
    bool has_distribution;
    double mean[FORECAST_HORIZONS];   /* cores, if it has no distribution */
    double ending[PROSPECT_HORIZONS]; /* the probability that it ends since the horizon before */
    Mixture use[PROSPECT_HORIZONS];   /* unless it has ended */
} Prospect;

/* Its use, which is 0 once it has ended. With is_running it is known to see the first step. */
Mixture prospect_use(const Prospect *prospect, size_t horizon, bool is_running);
double prospect_mean(const Prospect *prospect, size_t horizon);
/* What admission goes by, for a task that runs: 1, 2 and 4 steps ahead, and far ahead. */
void prospect_for_admission(const Prospect *prospect, Mixture cores[FORECAST_HORIZONS]);
