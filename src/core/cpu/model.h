#pragma once

/* brim's own forecaster as training leaves it: what `brim train` writes and the daemon uses. */

#include "core/cpu/model_forecast.h"
#include "core/cpu/net.h"

typedef struct {
    double step; /* seconds, of the trace that it learned from */
    double examples;
    Net net;
    GroupStats group_stats;
} UsageModel;

ModelForecast usage_model_forecast(const UsageModel *model, const UsageWindow *window);
