#pragma once

/* brim's own forecaster as training leaves it: what `brim train` writes and the daemon uses. */

#include "usage/net.h"
#include "usage/prospect.h"

typedef struct {
    double step; /* seconds, of the trace that it learned from */
    double examples;
    Net net;
    Lineage lineage;
} UsageModel;

void usage_model_forecast(const UsageModel *model, const Track *const *tracks, size_t count,
                          Prospect *prospects);
