#pragma once

/* Combined prediction (Yu, Li and Xu, 2015): of the strategies for a task's class, the one with
 * the highest assurance of accuracy, PAA = R * alpha. */

#include <stdbool.h>

#include "base/logged.h"
#include "core/runtime/strategy.h"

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
} CpsAnswer;

/* switches has a bit for each strategy that is on. nodes are those that hold a replica. */
CpsAnswer cps_predict(const RunSeries *series, bool is_local, unsigned switches,
                      const QueueingNode *nodes, size_t replicas);
