#pragma once

/* Whether a stated risk was kept. Overloads come in runs, so the evidence is the number of runs
 * and not the number of steps. */

#include <glib.h>
#include <stdbool.h>

/* Until a replay has shown its own runs, they are taken to be this many steps long. */
#define PROMISE_USUAL_RUN 10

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
    PROMISE_KEPT,      /* within the risk, which allowed at least three runs */
    PROMISE_CLOSE,     /* above the risk, by no more than chance could explain */
    PROMISE_BROKEN,    /* above it by more, at the 5% level */
    PROMISE_TOO_SHORT, /* not broken, and the risk allowed fewer than three runs */
} PromiseVerdict;

typedef struct {
    PromiseVerdict verdict;
    double needed_trials; /* for kept or broken, if overloads went on as they did; else NAN */
} Promise;

/* usual_run is in steps. */
Promise promise_judge(double risk, Overloads overloads, double usual_run);
/* "kept", "close", "broken" or "too short". */
const char *promise_name(PromiseVerdict verdict);
