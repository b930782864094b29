#include "drivers/learn/playback.h"

#include <math.h>

/* In steps. A task that has been silent for this long is taken to have ended. */
#define SILENCE 1.5

SeriesSet playback_series(const Trace *trace, const Trace *other, const Trace *order)
{
    SeriesSet series = {0};
    for (size_t i = 0; i < order->series_count; i++) {
        const float *column = trace_series(trace, order->series_names[i]);
        if (column && trace_series(other, order->series_names[i]))
            series.columns[series.count++] = column;
    }
    return series;
}

void playback_values(const SeriesSet *series, size_t row, float values[TRACE_SERIES])
{
    for (size_t i = 0; i < series->count; i++)
        values[i] = series->columns[i][row];
}

typedef struct {
    const Trace *trace;
    const SeriesSet *series;
    UsageLearner *usage_learner;
    Followed **followed; /* by task */
} Playback;

/* The moment lies in the past, and the task's next row counts only if it is no later than now. */
static void end_if_silent(const Playback *playback, Moment moment, double now)
{
    const Trace *trace = playback->trace;
    const TraceTask *task = &trace->tasks[moment.task];
    bool is_last = moment.row + 1 == task->first + task->rows;
    if (!is_last && trace->time[moment.row + 1] <= now)
        return;
    usage_learner_end(playback->usage_learner, playback->followed[moment.task]);
    if (is_last)
        g_clear_pointer(&playback->followed[moment.task], g_free);
}

static void begin(const Playback *playback, Moment moment)
{
    const Trace *trace = playback->trace;
    Followed **followed = &playback->followed[moment.task];
    if (*followed)
        return;
    const TraceTask *task = &trace->tasks[moment.task];
    *followed = usage_learner_follow(playback->usage_learner, task->id, task->name,
                                     trace->request[moment.row]);
    usage_learner_forecast(playback->usage_learner, *followed, NULL);
}

void playback_run(const Trace *trace, const SeriesSet *series, UsageLearner *usage_learner,
                  const ForecastTaker *taker)
{
    g_autofree Moment *moments = trace_moments(trace);
    g_autofree Followed **followed = g_new0(Followed *, trace->task_count);
    const Playback playback = {trace, series, usage_learner, followed};
    const Moment *end = moments + trace->row_count, *oldest = moments;
    for (const Moment *from = moments, *to = moments; from < end; from = to) {
        double now = trace->time[from->row];
        for (; now - trace->time[oldest->row] >= SILENCE * trace->step; oldest++)
            end_if_silent(&playback, *oldest, now);
        for (; to < end && trace->time[to->row] == now; to++)
            begin(&playback, *to);
        for (const Moment *at = from; at < to; at++) {
            float values[TRACE_SERIES];
            playback_values(series, at->row, values);
            usage_learner_observe(usage_learner, followed[at->task], trace->cpu[at->row],
                                  trace->request[at->row], values);
        }
        if (taker)
            usage_learner_keep_up(usage_learner);
        for (const Moment *at = from; at < to; at++) {
            ModelForecast model_forecast;
            usage_learner_forecast(usage_learner, followed[at->task],
                                   taker ? &model_forecast : NULL);
            if (taker)
                taker->take(taker->data, *at, &model_forecast);
        }
    }
    for (size_t i = 0; i < trace->task_count; i++)
        g_free(followed[i]);
}
