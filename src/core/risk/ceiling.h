#pragma once

/* brim's predictor of a machine's peak: what its present tasks have reached together in the past
 * week, and a margin. The margin's unit is what they could add: peaks of theirs that have not yet
 * come at once, and requests that they have not yet used. How many units a risk takes is learned
 * from the outcomes on all machines. */

#include <stdbool.h>

#include "core/risk/usage_history.h"

#define CEILING_HISTORY_SECONDS (7 * 86400.0)
#define CEILING_BINS 1024

/* Cores. */
typedef struct {
    double reached; /* tasks that are still warming up count at their requests */
    double unit;
    double requests;
} Footing;

Footing ceiling_footing(UsageHistories tenants, size_t warm_up, size_t history);

/* Zeroed memory has seen no outcome. */
typedef struct {
    double outcomes[CEILING_BINS]; /* by the units that each needed */
    /* One task that passes its request shows that nothing holds the others to theirs. */
    bool use_passes_requests;
} Ceiling;

/* Takes one task's use in one step. */
void ceiling_observe(Ceiling *ceiling, double cores, double request);
/* weight is the share of a horizon that lies between one prediction and the next. */
void ceiling_learn(Ceiling *ceiling, Footing footing, double peak, double weight);
double ceiling_units(const Ceiling *ceiling, double risk);
/* Cores. They are no more than the requests until some task has passed its own. */
double ceiling_predict(const Ceiling *ceiling, Footing footing, double units);
