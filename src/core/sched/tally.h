#pragma once

/* The forecasts of the tasks on one machine, and the risk of adding another. Live jobs and replays
 * are both admitted by it. A task is convolved once, when it is first needed. */

#include <glib.h>

#include "core/cpu/forecast.h"
#include "core/risk/sum_distribution.h"

typedef struct {
    double capacity;
    double burst_headroom;            /* as calibration has it */
    double bursts;                    /* the tasks' summed burst deviations */
    GArray *tasks[FORECAST_HORIZONS]; /* Mixture */
    size_t summed[FORECAST_HORIZONS];
    SumDistribution totals[FORECAST_HORIZONS];
} Tally;

/* Empties a tally, which may be zeroed memory. */
void tally_reset(Tally *tally, double capacity, double burst_headroom);
void tally_clear(Tally *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tally, tally_clear)

void tally_add(Tally *tally, const Mixture cores[FORECAST_HORIZONS]);
/* The probability of overload with candidate added, at the worst horizon that it affects. It stops
 * at the first that is above enough. */
double tally_risk(Tally *tally, const Mixture candidate[FORECAST_HORIZONS], double enough);
/* The probability that the tasks use more than this in the next step. */
double tally_above(Tally *tally, double cores);
