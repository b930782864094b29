#pragma once

/* Scores predictors of each machine's peak against the Peak Oracle (Bashir et al., EuroSys 2021):
 * the highest summed use, within the horizon, of the tasks that are present now. */

#include <stdbool.h>

#include "base/trace.h"
#include "core/published/bashir.h"
#include "drivers/replay/pairs.h"
#include "drivers/replay/risk_test.h"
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
    double seconds; /* for which use stayed above the prediction, around the peak */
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
    double requested_cores; /* this and the next are for all machines together */
    double freed_cores;
    double warming_share; /* the share of the requests that belongs to tasks still warming up */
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

/* Each score must be zeroed except for its predictor and risk. If decisions is not NULL, it gets
 * the first predictor's PeakDecision for every machine and step. horizon is in steps. */
void peaks_score(const Trace *trace, const PeakRules *rules, size_t horizon, PeakScore *scores,
                 size_t count, GArray *decisions);

/* Adds up each machine's highest total of the named series. Returns NAN if there is none. */
double peaks_of_series(const Trace *trace, const char *name);
