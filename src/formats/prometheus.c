#include "formats/prometheus.h"

#include <math.h>

#include "formats/curve.h"
#include "formats/json_stream.h"

#define SERIES ".data.result[]"
#define MOST_LABELS 200
#define LONGEST_LABEL 1000

typedef struct {
    Meaning meaning;
    GArray *points;
} Series;

typedef struct {
    MetricRole given;
    Intake *intake;
    GArray *series;
    size_t point_count;
    GHashTable *labels; /* of the series being read, as are the next three */
    GArray *points;
    double pair[2];
    size_t filled;
    bool has_status;
    char *complaint; /* Prometheus's own */
    GError *error;
} Reply;

static void series_clear(void *data)
{
    Series *series = data;
    meaning_clear(&series->meaning);
    g_array_unref(series->points);
}

static void take_value(void *data, const char *path, const char *text)
{
    Reply *reply = data;
    if (g_str_equal(path, SERIES ".values[][]") || g_str_equal(path, SERIES ".value[]")) {
        char *end;
        double value = g_ascii_strtod(text, &end);
        reply->filled += *end || !*text ? 3 : 0;
        reply->pair[MIN(reply->filled, 1)] = value;
        reply->filled++;
    } else if (g_str_has_prefix(path, SERIES ".metric.")) {
        if (g_hash_table_size(reply->labels) < MOST_LABELS)
            g_hash_table_insert(reply->labels, g_strdup(path + strlen(SERIES ".metric.")),
                                g_strndup(text, MIN(strlen(text), LONGEST_LABEL)));
    } else if (g_str_equal(path, ".error") && !reply->complaint) {
        reply->complaint = g_strdup(text);
    }
    reply->has_status |= g_str_equal(path, ".status") || g_str_equal(path, ".data.resultType");
}

static void close_point(Reply *reply, size_t line)
{
    Intake *intake = reply->intake;
    if (reply->filled != 2 && !reply->error) {
        error_set(&reply->error, ERROR_USAGE, "has a sample that is not a time and a number");
        reading_forgive(intake->reading, intake->file, line, &reply->error);
    } else if (!(fabs(reply->pair[1]) < 1e19)) {
        reading_skip(intake->reading, "not a finite number", intake->file, line);
    } else if (++reply->point_count > COLLECTOR_MOST_SAMPLES) {
        intake->is_full = true;
    } else {
        curve_add(reply->points, reply->pair[0], reply->pair[1]);
    }
    reply->filled = 0;
}

static void take_close(void *data, const char *path, size_t line)
{
    Reply *reply = data;
    if (g_str_equal(path, SERIES ".values[]") || g_str_equal(path, SERIES ".value"))
        close_point(reply, line);
    if (!g_str_equal(path, SERIES))
        return;
    Series series = {labels_meaning(reply->labels, reply->given), reply->points};
    g_array_append_val(reply->series, series);
    for (guint i = 0; series.meaning.role == METRIC_ROLES && i < series.points->len; i++)
        reading_skip(reply->intake->reading, "not of CPU use, memory or a request",
                     reply->intake->file, line);
    reply->points = curve_new();
    g_hash_table_remove_all(reply->labels);
}

/* A function drops the metric's name. Cores go up and down, and a sum of counters hardly falls. */
static bool nameless_are_counters(const GArray *all)
{
    size_t rises = 0, falls = 0;
    for (guint i = 0; i < all->len; i++) {
        const Series *series = &g_array_index(all, Series, i);
        const CurvePoint *points = (const CurvePoint *)series->points->data;
        bool counts = !series->meaning.is_named && series->meaning.role == METRIC_CPU;
        for (guint at = 1; counts && at < series->points->len; at++) {
            rises += points[at].value > points[at - 1].value;
            falls += points[at].value < points[at - 1].value;
        }
    }
    return rises >= 10 * (falls + 1);
}

static bool check_reply(Reply *reply, Source *source, GError **error)
{
    if (reply->error) {
        g_propagate_error(error, g_steal_pointer(&reply->error));
        return false;
    }
    if (reply->complaint)
        error_set(error, ERROR_USAGE, "is an error from Prometheus: %.300s", reply->complaint);
    else if (!reply->has_status)
        error_set(error, ERROR_USAGE, "is JSON, but not a reply of Prometheus's query_range");
    return !*error || source_blame(source, 1, error);
}

bool prometheus_read(Source *source, MetricRole given, Metrics *metrics, Intake *intake,
                     GError **error)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Series));
    g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_array_set_clear_func(all, series_clear);
    Reply reply = {given, intake, all, .labels = labels, .points = curve_new()};
    bool read = json_stream_read(source, &(JsonListener){take_value, take_close, &reply}, error) &&
                check_reply(&reply, source, error);
    bool are_counters = nameless_are_counters(all);
    for (guint i = 0; read && i < all->len; i++) {
        Series *series = &g_array_index(all, Series, i);
        if (series->meaning.role == METRIC_ROLES)
            continue;
        series->meaning.is_counter |= !series->meaning.is_named && are_counters;
        metrics_add(metrics, series->meaning, series->points);
        series->meaning = (Meaning){0};
    }
    g_array_unref(reply.points);
    g_free(reply.complaint);
    g_clear_error(&reply.error);
    return read;
}
