#pragma once

/* One host and a queue of a trace's tasks, in their order and all waiting from the start. */

#include "drivers/replay/host.h"
#include "drivers/replay/risk_test.h"
#include "drivers/replay/time_series.h"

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
    TimeSeries demand;
} AdmitScore;

/* No policy takes fewer. */
double admitting_least_steps(const Trace *trace, double cores);
/* starts, unless NULL, gets each task's step. */
AdmitScore admitting_replay(const Trace *trace, const SeriesSet *series, const Policy *policy,
                            const PolicySetup *setup, size_t *starts);
