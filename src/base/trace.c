#include "base/trace.h"

#include <math.h>
#include <stdlib.h>

#include "base/order.h"

void trace_destroy(Trace *trace)
{
    if (!trace)
        return;
    g_free(trace->tasks);
    g_ptr_array_unref(trace->machines);
    g_ptr_array_unref(trace->warnings);
    g_free(trace->time);
    g_free(trace->cpu);
    g_free(trace->request);
    for (size_t i = 0; i < trace->series_count; i++)
        g_free(trace->series[i]);
    g_string_chunk_free(trace->text);
    g_free(trace);
}

const float *trace_series(const Trace *trace, const char *name)
{
    for (size_t i = 0; i < trace->series_count; i++)
        if (!g_ascii_strcasecmp(trace->series_names[i], name))
            return trace->series[i];
    return NULL;
}

static int compare_ids(const void *a, const void *b, void *tasks)
{
    const TraceTask *all = tasks;
    return strcmp(all[*(const uint32_t *)a].id, all[*(const uint32_t *)b].id);
}

static int compare_times(const void *a, const void *b, void *times)
{
    const double *time = times;
    double first = time[((const Moment *)a)->row], second = time[((const Moment *)b)->row];
    return compare_numbers(first, second);
}

Moment *trace_moments(const Trace *trace)
{
    g_autofree uint32_t *by_id = g_new(uint32_t, trace->task_count);
    for (uint32_t i = 0; i < trace->task_count; i++)
        by_id[i] = i;
    g_qsort_with_data(by_id, (int)trace->task_count, sizeof *by_id, compare_ids, trace->tasks);
    Moment *moments = g_new(Moment, trace->row_count), *next = moments;
    for (size_t i = 0; i < trace->task_count; i++) {
        const TraceTask *task = &trace->tasks[by_id[i]];
        for (size_t row = task->first; row < task->first + task->rows; row++)
            *next++ = (Moment){by_id[i], (uint32_t)row};
    }
    /* This sort is stable. */
    g_qsort_with_data(moments, (int)trace->row_count, sizeof *moments, compare_times, trace->time);
    return moments;
}

size_t trace_step_of(const Trace *trace, size_t row)
{
    return (size_t)llround((trace->time[row] - trace->start) / trace->step);
}
