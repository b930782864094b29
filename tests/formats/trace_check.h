#pragma once

#include "check.h"
#include "io/formats/traces.h"

/* "a@0=1/2 a@300=1.5/2" */
static inline void assert_rows(const Trace *trace, const char *expected)
{
    g_assert_nonnull(trace);
    g_autoptr(GString) text = g_string_new("");
    for (const TraceTask *task = trace->tasks; task < trace->tasks + trace->task_count; task++)
        for (size_t row = task->first; row < task->first + task->rows; row++)
            g_string_append_printf(text, " %s@%.10g=%g/%g", task->id, trace->time[row],
                                   trace->cpu[row], trace->request[row]);
    g_assert_cmpstr(text->str + 1, ==, expected);
}
