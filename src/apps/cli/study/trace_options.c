#include "apps/cli/study/trace_options.h"

#include <math.h>

#include "base/units.h"
#include "io/formats/text.h"
#include "io/report/terminal.h"

void trace_options_init(TraceOptions *options)
{
    *options = (TraceOptions){
        .entries = {
            OPTION_VALUE("step", &options->step, "T", "average the samples into steps this long"),
            OPTION_VALUE("request", &options->request, "CORES",
                         "the request of tasks that have none"),
            OPTION_LIST("requests", &options->replies[METRIC_REQUEST], "FILE",
                        "a Prometheus reply with CPU requests"),
            OPTION_LIST("memory", &options->replies[METRIC_MEMORY], "FILE", "one with memory use"),
            OPTION_LIST("memory-requests", &options->replies[METRIC_MEMORY_REQUEST], "FILE",
                        "one with memory requests"),
        }};
}

void trace_options_clear(TraceOptions *options)
{
    g_free(options->step);
    g_free(options->request);
    for (size_t role = 0; role < METRIC_ROLES; role++)
        g_strfreev(options->replies[role]);
}

static void tell_repairs(const Trace *trace, const char *name, double asked_step)
{
    const Repairs *repairs = &trace->repairs;
    Shown step = units_duration(trace->step);
    if (trace->step > asked_step)
        terminal_say("%s: the samples are %s apart, so a step is that long", name, step.text);
    if (repairs->merged)
        terminal_say("%s: %s sample%s averaged with another in the same step of %s", name,
                     units_count((double)repairs->merged).text,
                     repairs->merged > 1 ? "s were" : " was", step.text);
    if (repairs->uneven)
        terminal_say("%s: %s sample%s early or late, and taken as the next step of %s", name,
                     units_count((double)repairs->uneven).text,
                     repairs->uneven > 1 ? "s were" : " was", step.text);
    if (repairs->gaps)
        terminal_say("%s: %s gap%s of %s step%s in all, in which a task has no sample", name,
                     units_count((double)repairs->gaps).text, repairs->gaps > 1 ? "s" : "",
                     units_count(repairs->missing_steps).text,
                     repairs->missing_steps > 1 ? "s" : "");
}

Trace *trace_options_read(const TraceOptions *options, char *const *paths, double least_step,
                          Study *study, GError **error)
{
    static const char *const roles[METRIC_ROLES] = {[METRIC_REQUEST] = "CPU requests",
                                                    [METRIC_MEMORY] = "Memory use",
                                                    [METRIC_MEMORY_REQUEST] = "Memory requests"};
    for (MetricRole role = 0; paths == study->paths && role < METRIC_ROLES; role++)
        if (!study_add_inputs(study, roles[role], options->replies[role], error))
            return NULL;
    TraceFiles files = {.request = NAN};
    double step = NAN;
    if (!options_value("step", options->step, units_parse_duration, &step, error) ||
        !options_value("request", options->request, units_parse_cores, &files.request, error))
        return NULL;
    files.least_step = fmax(step, least_step);
    for (MetricRole role = 0; role < METRIC_ROLES; role++)
        files.paths[role] = role == METRIC_CPU ? paths : options->replies[role];
    Trace *trace = traces_read(&files, &study->input.reading, error);
    g_autofree char *name = g_strconcat(text_name(*paths), paths[1] ? " and the rest" : "", NULL);
    if (!trace)
        return NULL;
    tell_repairs(trace, name, isnan(step) ? NAN : files.least_step);
    for (guint i = 0; i < trace->warnings->len; i++) {
        const char *warning = trace->warnings->pdata[i];
        g_autofree char *said =
            g_strconcat(paths == study->paths ? "" : "In the trace of --train: ", warning, NULL);
        terminal_say("warning: %s", said);
        report_warning(study->report, said);
    }
    return trace;
}

void trace_report(const Trace *trace, Report *report)
{
    report_number(report, "tasks", "Tasks", AS_COUNT, (double)trace->task_count);
    report_number(report, "rows", "Rows", AS_COUNT, (double)trace->row_count);
    report_number(report, "step", "Step", AS_SECONDS, trace->step);
    report_note(report, NOTE_INPUT, "Span", "%s",
                units_duration(trace->end - trace->start + trace->step).text);
    if (trace->repairs.gaps)
        report_note(report, NOTE_INPUT, "Gaps", "%s, in which a task has no sample",
                    units_count((double)trace->repairs.gaps).text);
    report_number(report, "merged_samples", NULL, AS_COUNT, (double)trace->repairs.merged);
    report_number(report, "uneven_steps", NULL, AS_COUNT, (double)trace->repairs.uneven);
    report_number(report, "gaps", NULL, AS_COUNT, (double)trace->repairs.gaps);
    report_number(report, "missing_steps", NULL, AS_COUNT, trace->repairs.missing_steps);
}
