#pragma once

/* The published predictors of a machine's peak use (Bashir et al., EuroSys 2021). */

#include "core/risk/usage_history.h"

/* The longest history in steps, which is the default 10 hours at one step a minute. */
#define PEAK_MOST_HISTORY 600

typedef struct {
    /* The share of the requests that borg counts. */
    double phi;
    double percentile; /* from 0 to 100 */
    double sigmas;
    size_t history; /* in steps */
    size_t warm_up;
} PeakRules;

/* The defaults, with 10 hours of history and 2 of warm-up. The warm-up follows the authors' public
 * simulator, and the others are brim's choice (docs/methods.md). */
PeakRules peak_default_rules(double step);

/* Returns the predicted peak in cores, which is never above the total request. */
typedef double PeakRule(UsageHistories usages, const PeakRules *rules);

PeakRule peak_requests;
PeakRule peak_borg;
PeakRule peak_percentile;
PeakRule peak_nsigma;
PeakRule peak_max;
