#pragma once

/* The options of every command that reads usage traces, and the account of what was read. */

#include "apps/cli/study/study.h"
#include "io/formats/traces.h"

typedef struct {
    char *step;
    char *request;
    char **replies[METRIC_ROLES];
    GOptionEntry entries[6];
} TraceOptions;

/* The option entries point into the struct, so it must not move afterwards. */
void trace_options_init(TraceOptions *options);
void trace_options_clear(TraceOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TraceOptions, trace_options_clear)

/* Says on stderr how the samples had to be mended, and any warnings also in the report. */
Trace *trace_options_read(const TraceOptions *options, char *const *paths, double least_step,
                          Study *study, GError **error);
/* Its size, step and repairs. */
void trace_report(const Trace *trace, Report *report);
