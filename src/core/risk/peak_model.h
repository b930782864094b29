#pragma once

/* brim's predictor of a machine's peak use. It is the highest sum that the present tasks have
 * reached in the past week, plus a margin. The margin's unit is the use that the tasks could add:
 * their peaks that have not yet coincided, and their unused requests. The number of units for a
 * given risk is learned from the outcomes on all machines. */

#include <stdbool.h>

#include "core/risk/usage_history.h"

/* A judgement: load follows the days of the week, so a week shows all of its usual peaks. */
#define PEAK_MODEL_HISTORY_SECONDS (7 * 86400.0)
/* The bins of the histogram of outcomes. They cover margins from -1 to about 4 units. */
#define PEAK_MODEL_BINS 1024

/* What a prediction for one machine starts from, in cores. */
typedef struct {
    double past_peak; /* tasks that are still warming up count at their requests */
    double unit;
    double requests;
} PeakBasis;

PeakBasis peak_model_basis(UsageHistories usages, size_t warm_up, size_t history);

/* A zeroed struct has seen no outcome. */
typedef struct {
    /* A histogram of the margin, in units, that each outcome needed. */
    double outcomes[PEAK_MODEL_BINS];
    /* If any task has used more than its request, then requests are not enforced for any. */
    bool use_passes_requests;
} PeakModel;

/* Takes one task's use in one step. */
void peak_model_observe(PeakModel *model, double cores, double request);
/* weight is the share of a horizon that lies between one prediction and the next. */
void peak_model_learn(PeakModel *model, PeakBasis basis, double peak, double weight);
/* The margin, in units, that is exceeded with at most this risk. */
double peak_model_units(const PeakModel *model, double risk);
/* The predicted peak in cores. It is capped at the requests until some task has passed its own. */
double peak_model_predict(const PeakModel *model, PeakBasis basis, double units);
