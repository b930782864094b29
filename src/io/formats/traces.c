#include "io/formats/traces.h"

#include "io/formats/bitbrains.h"
#include "io/formats/google.h"
#include "io/formats/json_stream.h"
#include "io/formats/metrics.h"
#include "io/formats/plausibility.h"
#include "io/formats/prometheus.h"
#include "io/formats/text.h"
#include "io/formats/usage_csv.h"

typedef struct {
    Intake intake;
    Google *google;
    GPtrArray *series; /* of Prometheus */
} Readers;

static bool mentions(Source *source, const Reading *reading, const char *pattern)
{
    const GRegexCompileFlags flags = G_REGEX_CASELESS | G_REGEX_RAW;
    return g_regex_match_simple(pattern, source_ahead(source), flags, 0) ||
           (reading->columns && g_regex_match_simple(pattern, reading->columns, flags, 0));
}

/* Users' own tables share headings such as "timestamp" and "machine_id" with the published traces,
 * so those are considered only where a heading of theirs alone is there. */
static Rows *open_table(Source *source, Reading *reading, GError **error)
{
    char *stated = reading->columns;
    g_autofree char *known = stated ? NULL : g_strdup(google_columns(source_ahead(source)));
    reading->columns = stated ? stated : known;
    const Dialect *dialects[4] = {&usage_csv_dialect}, **next = dialects + 1;
    if (mentions(source, reading,
                 "capacity.{0,2}provisioned|timestamp.{0,2}\\[ms].*cpu.{0,2}cores"))
        *next++ = &bitbrains_dialect;
    if (mentions(source, reading, "task.{0,2}index"))
        *next = &google_dialect;
    Rows *rows = rows_open(source, dialects, reading, error);
    reading->columns = stated;
    return rows;
}

static bool read_table(Source *source, Readers *readers, GError **error)
{
    Intake *intake = &readers->intake;
    g_autoptr(Rows) rows = open_table(source, intake->reading, error);
    const Dialect *dialect = rows ? rows_header(rows)->dialect : NULL;
    if (dialect == &google_dialect)
        return google_read(readers->google, rows, intake, error);
    if (dialect)
        return (dialect == &usage_csv_dialect ? usage_csv_read : bitbrains_read)(rows, intake,
                                                                                 error);
    if (*error)
        return false;
    if (!source_line_number(source))
        return error_set(error, ERROR_USAGE, "%s is empty", intake->file);
    error_set(error, ERROR_USAGE,
              "has no header of a usage trace. Map your headings with --columns "
              "task=HEADING,time=HEADING,cpu=HEADING,request=HEADING, or name the columns in order "
              "with --columns task,time,cpu,request");
    return source_blame(source, 1, error);
}

static bool read_file(const char *path, MetricRole role, Readers *readers, GError **error)
{
    g_autoptr(Source) source = source_open(path, error);
    if (!source)
        return false;
    readers->intake.file = source_name(source);
    bool read = role != METRIC_CPU || json_stream_recognise(source_ahead(source))
                    ? prometheus_read(source, role, readers->series, &readers->intake, error)
                    : read_table(source, readers, error);
    readers->intake.file = NULL;
    return read;
}

static bool read_all(const TraceFiles *files, Readers *readers, GError **error)
{
    Intake *intake = &readers->intake;
    for (MetricRole role = 0; role < METRIC_ROLES; role++)
        for (char *const *path = files->paths[role]; path && *path && !intake->is_full; path++)
            if (!read_file(*path, role, readers, error))
                return false;
    if (!intake->is_full && (!google_finish(readers->google, intake, error) ||
                             !metrics_finish(readers->series, intake, error)))
        return false;
    const char *name = text_name(*files->paths[METRIC_CPU]);
    if (intake->is_full)
        return error_set(error, ERROR_USAGE,
                         "%s: the trace is over the limit of %d million samples", name,
                         COLLECTOR_MOST_SAMPLES / 1000000);
    if (collector_count(intake->collector))
        return true;
    const GArray *skips = intake->reading->skips;
    const Skip *skip = skips ? &g_array_index(skips, Skip, skips->len - 1) : NULL;
    return error_set(error, ERROR_USAGE, "%s has no samples%s%s",
                     skip && skip->first ? skip->first : name, skip ? " that can be used: " : "",
                     skip ? skip->reason : "");
}

Trace *traces_read(const TraceFiles *files, Reading *reading, GError **error)
{
    g_autoptr(Collector) collector = collector_new();
    g_autoptr(GPtrArray) series = g_ptr_array_new_with_free_func(series_destroy),
                         warnings = g_ptr_array_new_with_free_func(g_free);
    Readers readers = {
        {collector, reading, files->request, .warnings = warnings}, google_new(), series};
    bool read = read_all(files, &readers, error);
    google_destroy(readers.google);
    g_ptr_array_set_size(series, 0);
    if (!read) {
        /* What was warned of is often the cause. */
        g_autofree char *message = warnings->len ? g_steal_pointer(&(*error)->message) : NULL;
        if (message)
            (*error)->message = g_strconcat(message, ". ", (char *)warnings->pdata[0], NULL);
        return NULL;
    }
    Trace *trace = collector_finish(collector, files->least_step);
    g_ptr_array_extend_and_steal(trace->warnings, g_steal_pointer(&warnings));
    plausibility_check(trace);
    return trace;
}
