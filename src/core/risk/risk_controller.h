#pragma once

/* Keeps the stated risk, whatever the forecasts get wrong. Zeroed memory is a new machine.
 *
 * Each overload runs up a debt and each calm step pays a little off, so that it balances somewhat
 * below the stated risk. Near misses are ten times as common, and show sooner that forecasts are
 * too sure of themselves. Debt keeps more cores free for shared bursts and tightens the risk that
 * admission works to; credit keeps fewer free. */

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double debt; /* in overloads */
    double near_debt;
} RiskController;

/* Whether what a store holds can be used. */
bool risk_controller_is_sound(const RiskController *controller);
/* surprise is the probability that the step's forecast gave to so much use or more. Where
 * many nodes share it, each of their steps counts for less. */
void risk_controller_observe(RiskController *controller, bool overloaded, double surprise,
                             double stated_risk, size_t nodes);
double risk_controller_risk(const RiskController *controller, double stated_risk);
/* The cores to keep free for each core of the tasks' summed burst deviations. */
double risk_controller_burst_headroom(const RiskController *controller, double stated_risk);
