#pragma once

/* Forecasts a task's CPU demand, and alone chooses how: by like runs, or by a network.
 *
 * A network that learns from the very tasks that it forecasts is always used, since like tasks are
 * among its inputs. A model that was trained elsewhere must first do better on each task. */

#include "core/cpu/empirical.h"
#include "core/cpu/model_selector.h"
#include "core/cpu/rise.h"
#include "core/cpu/usage_learner.h"

/* Zeroed memory goes by like runs, and expects no rise until it has kept up once. */
typedef struct {
    UsageLearner *learner;   /* borrowed, or NULL */
    const UsageModel *model; /* likewise */
    RiseTable rise_table;
    RiseForecast rises;
} Forecaster;

/* What it keeps of one task. Zero it, and set the window's name and request. */
typedef struct {
    UsageWindow window;
    ModelSelector selector;
    OpenExamples *examples; /* NULL unless the learner learns from it; free it with g_free */
    bool is_stated;         /* the request is the user's own, and no default */
} TaskUsage;

Forecast forecaster_forecast(const Forecaster *forecaster, TaskUsage *task,
                             const UsageEvidence *evidence, double risk);
/* One whole step of the task. series has its other measures, or is NULL. */
void forecaster_observe(Forecaster *forecaster, TaskUsage *task, double cores, const float *series);
void forecaster_end(Forecaster *forecaster, TaskUsage *task);
/* Learns from what it was told since the last call. */
void forecaster_keep_up(Forecaster *forecaster);
