#pragma once

/* One host and a queue of a trace's tasks, in their order and all waiting from the start. */

#include "drivers/replay/host.h"
#include "drivers/replay/risk_test.h"
#include "drivers/replay/time_series.h"

/* A replay of more would take hours. */
#define ADMITTING_MOST_STEPS 1e8

/* Over the steps up to the last start. Overload in the day after it is charged too. */
typedef struct {
    double steps;
    double utilization;
    double overload;
    Overloads overloads;
    double mean_excess; /* of demand over capacity, as a share of it */
    double worst_excess;
    double longest_overload; /* seconds */
    double paused;           /* the share of task-steps */
    TimeSeries demand;
} AdmitScore;

/* No policy takes fewer. */
double admitting_least_steps(const Trace *trace, double cores);

/* A task was paused from one step up to another. */
typedef struct {
    size_t task; /* its place in the trace */
    size_t from;
    size_t to;
} Pause;

/* starts gets each task's step, and pauses each Pause. Either may be NULL. */
AdmitScore admitting_replay(const Trace *trace, const SeriesSet *series, const Policy *policy,
                            const PolicySetup *setup, size_t *starts, GArray *pauses);
