#pragma once

/* The four simple strategies of Yu, Li and Xu (2015), over earlier runs of one kind of task. */

#include <stddef.h>

#define STRATEGY_LAYERS 5

typedef enum {
    STRATEGY_LAST,
    STRATEGY_MEDIAN, /* of the last STRATEGY_LAYERS */
    STRATEGY_MEAN,
    STRATEGY_WEIGHTED, /* of as many, with weights that rise toward the newest */
    STRATEGIES,
} Strategy;

#define STRATEGIES_ALL ((1U << STRATEGIES) - 1)
#define STRATEGIES_LOCAL (1U << STRATEGY_LAST | 1U << STRATEGY_MEDIAN)

extern const char *const strategy_names[STRATEGIES];

/* Zeroed memory has no runs. */
typedef struct {
    double newest[STRATEGY_LAYERS]; /* newest first */
    double sum;
    size_t count;
} RunSeries;

void run_series_add(RunSeries *series, double seconds);
/* NAN with no runs. */
double strategy_predict(Strategy strategy, const RunSeries *series);
