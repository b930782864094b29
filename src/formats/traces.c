#include "formats/traces.h"

#include "formats/bitbrains.h"
#include "formats/google.h"
#include "formats/json_stream.h"
#include "formats/prometheus.h"
#include "formats/text.h"
#include "formats/usage_csv.h"

typedef struct {
    Intake intake;
    Google *google;
    Metrics *metrics;
} Readers;

static bool read_table(Source *source, Readers *readers, GError **error)
{
    static const Dialect *const dialects[] = {&usage_csv_dialect, &bitbrains_dialect,
                                              &google_dialect, NULL};
    Intake *intake = &readers->intake;
    Reading *reading = intake->reading;
    char *stated = reading->columns;
    g_autofree char *known = stated ? NULL : g_strdup(google_columns(source_ahead(source)));
    reading->columns = stated ? stated : known;
    g_autoptr(Rows) rows = rows_open(source, dialects, reading, error);
    reading->columns = stated;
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
              "has no header of a usage trace. Name the columns in order with --columns "
              "task,time,cpu,request, or map your headings with --columns task=ID,cpu=...");
    return source_blame(source, 1, error);
}

static bool read_file(const char *path, MetricRole role, Readers *readers, GError **error)
{
    g_autoptr(Source) source = source_open(path, error);
    if (!source)
        return false;
    readers->intake.file = source_name(source);
    bool read = role != METRIC_CPU || json_stream_recognise(source_ahead(source))
                    ? prometheus_read(source, role, readers->metrics, &readers->intake, error)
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
                             !metrics_finish(readers->metrics, intake, error)))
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
    Readers readers = {
        {collector, reading, .request = files->request}, google_new(), metrics_new()};
    bool read = read_all(files, &readers, error);
    google_destroy(readers.google);
    metrics_destroy(readers.metrics);
    return read ? collector_finish(collector, files->least_step) : NULL;
}
