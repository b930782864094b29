#include "drivers/replay/peak_oracle.h"

#include <math.h>

#include "base/order.h"

static bool is_first_in_step(const Trace *trace, const TraceTask *task, size_t row)
{
    return row == task->first || trace_step_of(trace, row) > trace_step_of(trace, row - 1);
}

static int compare_presences(const void *a, const void *b)
{
    const Presence *first = a, *second = b;
    if (first->step != second->step)
        return first->step < second->step ? -1 : 1;
    return compare_numbers((double)first->machine, (double)second->machine);
}

PeakOracle *peak_oracle_new(const Trace *trace, size_t horizon)
{
    PeakOracle *oracle = g_new(PeakOracle, 1);
    *oracle = (PeakOracle){trace, horizon, .steps = g_new0(size_t, trace->row_count),
                           .future = g_new0(double, horizon)};
    g_autofree Moment *moments = trace_moments(trace);
    GArray *presences = g_array_sized_new(false, false, sizeof(Presence), (guint)trace->row_count);
    for (const Moment *moment = moments; moment < moments + trace->row_count; moment++) {
        const TraceTask *task = &trace->tasks[moment->task];
        if (!is_first_in_step(trace, task, moment->row))
            continue;
        Presence presence = {*moment, (uint32_t)task->machine, trace_step_of(trace, moment->row)};
        g_array_append_val(presences, presence);
        oracle->steps[moment->row] = presence.step;
    }
    g_array_sort(presences, compare_presences);
    guint count = presences->len;
    oracle->first = (Presence *)g_array_free(presences, false);
    oracle->end = oracle->first + count;
    return oracle;
}

void peak_oracle_destroy(PeakOracle *oracle)
{
    if (!oracle)
        return;
    g_free(oracle->first);
    g_free(oracle->steps);
    g_free(oracle->future);
    g_free(oracle);
}

const Presence *peak_oracle_group_end(const PeakOracle *oracle, const Presence *from)
{
    const Presence *to = from;
    while (to < oracle->end && !compare_presences(from, to))
        to++;
    return to;
}

size_t peak_oracle_look(PeakOracle *oracle, const Presence *from, const Presence *to)
{
    const Trace *trace = oracle->trace;
    const size_t *steps = oracle->steps;
    memset(oracle->future, 0, oracle->horizon * sizeof *oracle->future);
    for (const Presence *at = from; at < to; at++) {
        const TraceTask *task = &trace->tasks[at->moment.task];
        for (size_t row = at->moment.row + 1;
             row < task->first + task->rows && steps[row] <= at->step + oracle->horizon; row++)
            if (steps[row])
                oracle->future[steps[row] - at->step - 1] += trace->cpu[row];
    }
    size_t top = 0;
    for (size_t i = 0; i < oracle->horizon; i++)
        top = oracle->future[i] > oracle->future[top] ? i : top;
    return top;
}

bool peak_oracle_scores(const PeakOracle *oracle, size_t step)
{
    const Trace *trace = oracle->trace;
    return step >= oracle->horizon &&
           (double)(step + oracle->horizon) <= round((trace->end - trace->start) / trace->step);
}
