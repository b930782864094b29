#pragma once

/* Shows a trace to a forecaster in order of time. */

#include "core/cpu/usage_training.h"

/* The series beside CPU that a forecaster is told, as columns of one trace. */
typedef struct {
    size_t count;
    const float *columns[TRACE_SERIES];
} SeriesSet;

/* Those of trace that other has too, in the order of the trace that is given as order. */
SeriesSet playback_series(const Trace *trace, const Trace *other, const Trace *order);
void playback_values(const SeriesSet *series, size_t row, float values[TRACE_SERIES]);

/* Gets the forecast that was made once a row, and all rows of its time, had been seen. */
typedef struct {
    void (*take)(void *data, Moment moment, const ModelForecast *forecast);
    void *data;
} ForecastTaker;

/* With no taker the forecaster only gathers examples. With one it also keeps up. */
void playback_run(const Trace *trace, const SeriesSet *series, UsageLearner *learner,
                  const ForecastTaker *taker);
