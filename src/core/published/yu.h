#pragma once

/* Combined prediction, `cps` (Yu, Li and Xu, 2015). Four simple strategies each predict from the
 * earlier runs of one kind of task. Of those for the task's class, it takes the one with the
 * highest assurance of accuracy, PAA = R * alpha. */

#include <stdbool.h>

#include "base/logged.h"

/* The paper's number of recent runs. */
#define STRATEGY_LAYERS 5

typedef enum {
    STRATEGY_LAST,
    STRATEGY_MEDIAN, /* of the last STRATEGY_LAYERS */
    STRATEGY_MEAN,
    STRATEGY_WEIGHTED, /* of as many, with weights that rise toward the newest */
    STRATEGIES,
} Strategy;

/* Sets of strategies, as bits: all, and those for a node owner's local tasks. */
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

/* A node as an M/M/c queue. */
typedef struct {
    double servers;
    double arrival_rate;
    double service_time;
} QueueingNode;

/* It has as many servers as jobs of the mean size fit its processors. */
QueueingNode node_history_rates(const NodeHistory *history, double processors);

/* R: the probability that the node gets through its waiting and arriving tasks within seconds. */
double cps_reliability(const QueueingNode *node, double seconds);

typedef struct {
    double seconds; /* NAN for a strategy that did not run */
    double reliability;
    double log_alpha;
    double log_paa;
} Assurance;

typedef struct {
    Assurance of[STRATEGIES];
    Strategy best; /* STRATEGIES if none ran */
} CpsResult;

/* switches has a bit for each strategy that is on. nodes are those that hold a replica. */
CpsResult cps_predict(const RunSeries *series, bool is_local, unsigned switches,
                      const QueueingNode *nodes, size_t replicas);
