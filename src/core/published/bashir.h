#pragma once

/* The published predictors of a machine's peak use (Bashir et al., EuroSys 2021). */

#include "core/risk/usage_history.h"

#define PEAK_MOST_HISTORY 600

typedef struct {
    double phi;
    double percentile; /* from 0 to 100 */
    double sigmas;
    size_t history; /* in steps, as is the next */
    size_t warm_up;
} PeakRules;

/* With 10 hours of history and 2 of warm-up. */
PeakRules peak_default_rules(double step);

/* Cores, and no more than the requests. */
typedef double PeakRule(UsageHistories tenants, const PeakRules *rules);

PeakRule peak_requests;
PeakRule peak_borg;
PeakRule peak_percentile;
PeakRule peak_nsigma;
PeakRule peak_max;
