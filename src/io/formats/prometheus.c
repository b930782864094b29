#include "io/formats/prometheus.h"

#include <math.h>

#include "io/formats/curve.h"
#include "io/formats/json_stream.h"

#define SERIES ".data.result[]"
/* The most labels of a series that are kept, and bytes of each. These only bound memory. */
#define MOST_LABELS 200
#define LONGEST_LABEL 1000

typedef struct {
    MetricRole given;
    Intake *intake;
    GPtrArray *series;
    char *useless; /* the name of the first metric that is of no use */
    size_t point_count;
    GHashTable *labels; /* of the series being read, as are the next three */
    GArray *points;
    double pair[2];
    size_t filled;
    bool has_status;
    char *complaint; /* Prometheus's own */
    GError *error;
} Reply;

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
    } else if (g_str_equal(path, ".warnings[]") || g_str_equal(path, ".infos[]")) {
        intake_warn(reply->intake, "Prometheus warned, in %s: \"%.300s\".", reply->intake->file,
                    text);
    } else if (g_str_equal(path, ".isPartial") && g_str_equal(text, "1")) {
        intake_warn(reply->intake, "The server marked %s as a partial reply.", reply->intake->file);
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

static void convert(GArray *curve, const MetricKind *kind)
{
    CurvePoint *points = (CurvePoint *)curve->data;
    for (guint i = 0; i < curve->len; i++) {
        bool is_unset = kind->none > 0 && points[i].value <= kind->none;
        points[i].value = is_unset ? 0 : points[i].value * kind->worth;
    }
}

static void close_series(Reply *reply, size_t line)
{
    MetricSeries *series = series_new(labels_meaning(reply->labels, reply->given), reply->points);
    reply->points = curve_new();
    g_hash_table_remove_all(reply->labels);
    bool is_useless = series->meaning.kind.role == METRIC_ROLES;
    if (is_useless && !reply->useless)
        reply->useless =
            g_strdup(*series->meaning.metric ? series->meaning.metric : "an expression");
    for (guint i = 0; is_useless && i < series->points->len; i++)
        reading_skip(reply->intake->reading, "not of CPU use, memory or a request",
                     reply->intake->file, line);
    if (is_useless || !series->points->len) {
        series_destroy(series);
        return;
    }
    convert(series->points, &series->meaning.kind);
    g_ptr_array_add(reply->series, series);
}

static void take_close(void *data, const char *path, size_t line)
{
    if (g_str_equal(path, SERIES ".values[]") || g_str_equal(path, SERIES ".value"))
        close_point(data, line);
    else if (g_str_equal(path, SERIES))
        close_series(data, line);
}

/* A function drops the metric's name, and a recording rule's does not say what it holds. */
static bool is_expression(const MetricSeries *series)
{
    const char *metric = series->meaning.metric;
    return series->meaning.kind.role == METRIC_CPU &&
           (!*metric || (strchr(metric, ':') && !strstr(strrchr(metric, ':'), "rate")));
}

/* Guesses whether expressions are counters. Use in cores goes up and down, but a sum of counters
 * hardly ever falls. */
static bool expressions_are_counters(const GPtrArray *all)
{
    size_t rises = 0, falls = 0;
    for (guint i = 0; i < all->len; i++) {
        const MetricSeries *series = all->pdata[i];
        const CurvePoint *points = (const CurvePoint *)series->points->data;
        for (guint at = 1; is_expression(series) && at < series->points->len; at++) {
            rises += points[at].value > points[at - 1].value;
            falls += points[at].value < points[at - 1].value;
        }
    }
    return rises >= 10 * (falls + 1);
}

/* A file that was given for one role must have a series of that role. Other files need not. */
static void check_use(const Reply *reply, GError **error)
{
    static const char *const wanted[METRIC_ROLES] = {[METRIC_REQUEST] = "a CPU request in cores",
                                                     [METRIC_MEMORY] = "memory in bytes",
                                                     [METRIC_MEMORY_REQUEST] =
                                                         "a memory request in bytes"};
    if (reply->series->len)
        return;
    if (!reply->useless)
        intake_warn(reply->intake, "The reply in %s is empty.", reply->intake->file);
    else if (reply->given == METRIC_CPU)
        intake_warn(reply->intake,
                    "Nothing in %s was used, since %.100s is not known as CPU use in cores, memory "
                    "or a request; query an expression that gives those, such as rate(...[5m]).",
                    reply->intake->file, reply->useless);
    else
        error_set(error, ERROR_USAGE,
                  "has %.100s, which is not %s; query an expression that gives one%s",
                  reply->useless, wanted[reply->given],
                  strstr(reply->useless, "quota") ? ", such as the quota / the period" : "");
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
    else
        check_use(reply, error);
    return !*error || source_blame(source, 1, error);
}

bool prometheus_read(Source *source, MetricRole given, GPtrArray *all, Intake *intake,
                     GError **error)
{
    g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Reply reply = {given, intake, g_ptr_array_new_with_free_func(series_destroy), .labels = labels,
                   .points = curve_new()};
    bool read = json_stream_read(source, &(JsonListener){take_value, take_close, &reply}, error) &&
                check_reply(&reply, source, error);
    bool are_counters = expressions_are_counters(reply.series);
    for (guint i = 0; i < reply.series->len; i++) {
        MetricSeries *series = reply.series->pdata[i];
        series->meaning.kind.is_counter |= is_expression(series) && are_counters;
    }
    g_ptr_array_extend_and_steal(all, reply.series);
    g_array_unref(reply.points);
    g_free(reply.useless);
    g_free(reply.complaint);
    g_clear_error(&reply.error);
    return read;
}
