#pragma once

/* The forecast that needs no training: a task does as like runs did at its age, or else as it has
 * done lately. */

#include "base/run.h"
#include "core/cpu/forecast.h"
#include "core/cpu/usage_window.h"

/* Each pointer may be NULL. */
typedef struct {
    const Run *run;             /* the task's own, which is empty until it starts */
    const SimilarRuns *similar; /* one for each level of match */
    const UsageWindow *peers;   /* the latest steps of like tasks, whichever they were */
    double step;
    bool is_stated;    /* the request is the user's own, and no default */
    bool ignores_ends; /* the caller knows better when it ends */
} UsageEvidence;

Forecast empirical_forecast(const UsageWindow *own, const UsageEvidence *evidence);
/* Whether a running job has been seen for long enough to go by. */
bool empirical_is_measured(const Run *run);
