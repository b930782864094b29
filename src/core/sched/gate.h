#pragma once

/* Whether one host takes another task, step by step: every task has a forecast, also before it
 * starts; tasks may burst together; and the risk is calibrated against what the host has seen. */

#include "core/risk/risk_controller.h"
#include "core/sched/cohort.h"
#include "core/sched/tally.h"

/* What passes from one step to the next. Zeroed memory is a new host. */
typedef struct {
    RiskController calibration;
    bool is_full; /* so that what was served says too little of the demand */
} Experience;

typedef struct {
    Experience experience;
    RiseForecast rises; /* the caller may set it before gate_open */
    double cores;
    double risk;
    size_t tasks;
    double quotas; /* cores: the tasks' requests, or more where they are known to use more */
    Tally tally;
    Cohorts cohorts;
} Gate;

typedef enum {
    BAR_NONE,
    BAR_FULL,
    BAR_COHORT,
    BAR_RISK,
} Bar;

/* Errors under this share of the host count as hits. Very sure forecasts would otherwise turn
 * every rounding into a near miss. */
#define GATE_TOLERANCE 0.005

/* Whether a host counts as overloaded: it is full, and not because each task has its request. */
bool gate_is_full(double cores, double served, double requested);

/* Starts a step with no task. gate may be zeroed memory. */
void gate_open(Gate *gate, double cores, double risk);
void gate_clear(Gate *gate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gate, gate_clear)

void gate_add(Gate *gate, const UsageWindow *track, const Mixture cores[FORECAST_HORIZONS]);
/* What keeps the task out. Nothing does on an empty host, and no forecast while the quotas fit. */
Bar gate_check(Gate *gate, const UsageWindow *track, const Mixture cores[FORECAST_HORIZONS]);
/* Learns from the cores that its tasks got in the step. requested is the sum of their requests. */
void gate_close(Gate *gate, double served, double requested);
