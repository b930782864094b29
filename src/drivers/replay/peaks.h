#pragma once

/* Scores predictors of each machine's peak against the Peak Oracle (Bashir et al., EuroSys 2021):
 * the highest summed use, within the horizon, of the tasks that are present now. */

#include <stdbool.h>

#include "base/trace.h"
#include "core/published/bashir.h"
#include "drivers/replay/pairs.h"
#include "drivers/replay/promise.h"
#include "drivers/replay/time_series.h"

typedef struct {
    const char *name; /* NULL ends the table */
    PeakRule *rule;   /* NULL for the oracle and for brim */
    bool takes_risk;
    bool warms_up; /* a new task counts at its request */
} PeakPredictor;

extern const PeakPredictor peak_predictors[];

/* Where a prediction fell furthest short. */
typedef struct {
    const char *machine; /* NULL if none did */
    double time;
    double cores;
    double share;   /* of the prediction */
    double seconds; /* that use stayed above it, around the peak */
} Shortfall;

/* The means are over the machines' steps outside the first and last horizon; NAN with none. */
typedef struct {
    const PeakPredictor *predictor;
    double risk;
    double points;
    double violation_rate;
    Overloads violations;
    double machines; /* that have tasks */
    double severity;
    double savings;
    double requested_cores; /* on all machines together, as is the next */
    double freed_cores;
    double warming_share; /* of the requests, those of tasks that still count at them */
    Shortfall worst;
    Pairs pairs;
    TimeSeries used; /* these three are of all machines together, and in all steps */
    TimeSeries predicted;
    TimeSeries requested;
} PeakScore;

typedef struct {
    const char *machine;
    double time;
    double peak;
} PeakDecision;

/* Each score comes zeroed but for its predictor and risk. decisions, unless NULL, gets the first
 * one's PeakDecision for every machine and step. horizon is in steps. */
void peaks_score(const Trace *trace, const PeakRules *rules, size_t horizon, PeakScore *scores,
                 size_t count, GArray *decisions);

/* The sum over machines of the highest that this series sums to on each; NAN if there is none. */
double peaks_of_series(const Trace *trace, const char *name);
