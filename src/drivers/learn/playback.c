#include "drivers/learn/playback.h"

#include "base/hash.h"
#include "core/cpu/forecaster.h"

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
    UsageLearner *learner;
    TaskUsage *tasks;
} Playback;

/* The moment lies in the past, and the task's next row counts only if it is no later than now. */
static void end_if_silent(const Playback *playback, Moment moment, double now)
{
    const Trace *trace = playback->trace;
    const TraceTask *task = &trace->tasks[moment.task];
    bool is_last = moment.row + 1 == task->first + task->rows;
    if (!is_last && trace->time[moment.row + 1] <= now)
        return;
    TaskUsage *usage = &playback->tasks[moment.task];
    usage_learner_end(playback->learner, usage->examples, &usage->window);
    if (is_last)
        g_clear_pointer(&usage->examples, g_free);
}

static void begin(const Playback *playback, Moment moment)
{
    const TraceTask *task = &playback->trace->tasks[moment.task];
    const UsageLearner *learner = playback->learner;
    TaskUsage *usage = &playback->tasks[moment.task];
    usage->window.request = playback->trace->request[moment.row];
    if (usage->examples)
        return;
    usage->window.name = task->name;
    usage->examples = usage_learner_follow(learner, (uint64_t)hash_text(task->id), &usage->window);
    usage_learner_forecast(learner, usage->examples, &usage->window, NULL);
}

void playback_run(const Trace *trace, const SeriesSet *series, UsageLearner *learner,
                  const ForecastTaker *taker)
{
    g_autofree Moment *moments = trace_moments(trace);
    g_autofree TaskUsage *tasks = g_new0(TaskUsage, trace->task_count);
    Forecaster forecaster = {.learner = learner};
    const Playback playback = {trace, learner, tasks};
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
            forecaster_observe(&forecaster, &tasks[at->task], trace->cpu[at->row], values);
        }
        if (taker)
            learner->keep_up(learner);
        for (const Moment *at = from; at < to; at++) {
            ModelForecast forecast;
            TaskUsage *usage = &tasks[at->task];
            usage_learner_forecast(learner, usage->examples, &usage->window,
                                   taker ? &forecast : NULL);
            if (taker)
                taker->take(taker->data, *at, &forecast);
        }
    }
    for (size_t i = 0; i < trace->task_count; i++)
        g_free(tasks[i].examples);
}
