#pragma once

/* A statistical test of whether a stated risk was kept. Overloads come in runs, so the evidence is
 * the number of runs and not the number of steps. */

#include <glib.h>
#include <stdbool.h>

/* The length in steps that is assumed for runs until a replay has shown its own. A judgement, which
 * the tests check on autoregressive loads (docs/methods.md). */
#define RISK_TEST_USUAL_RUN 10

/* A trial is one step of one machine. */
typedef struct {
    double trials;
    double overloaded; /* trials */
    double runs;
    double squares; /* the sum over the runs of the square of their overloaded trials */
} Overloads;

/* Sorts overloaded steps into runs. A run goes on through short pauses, and those that begin in
 * the same step on several machines are one. */
typedef struct RunCounter RunCounter;

/* risk may be NAN. */
RunCounter *run_counter_new(size_t machines, double risk);
void run_counter_destroy(RunCounter *counter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunCounter, run_counter_destroy)

/* Notes an overloaded step. Steps come in order. */
void run_counter_add(RunCounter *counter, size_t machine, size_t step);
Overloads run_counter_totals(const RunCounter *counter, double trials);

typedef enum {
    RISK_KEPT,      /* within the risk, which allowed at least three runs */
    RISK_CLOSE,     /* above the risk, by no more than chance could explain */
    RISK_BROKEN,    /* above it by more, at the 5% level */
    RISK_TOO_SHORT, /* not broken, and the risk allowed fewer than three runs */
} RiskOutcome;

typedef struct {
    RiskOutcome outcome;
    double needed_trials; /* to reach kept or broken at the same rate of overload; else NAN */
} RiskTest;

/* usual_run is in steps. */
RiskTest risk_test(double risk, Overloads overloads, double usual_run);
/* "kept", "close", "broken" or "too short". */
const char *risk_outcome_name(RiskOutcome outcome);
