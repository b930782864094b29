#include "io/formats/prometheus.h"

#include <math.h>

#include "io/formats/curve.h"
#include "io/formats/prometheus_reply.h"

typedef struct {
    MetricRole given;
    Intake *intake;
    GPtrArray *series;
    char *useless; /* the name of the first metric that is of no use */
    size_t point_count;
    GArray *points; /* of the series being read */
    GError *error;
} Reply;

static void take_warning(void *data, const char *text)
{
    Intake *intake = ((Reply *)data)->intake;
    if (text)
        intake_warn(intake, "Prometheus warned, in %s: \"%.300s\".", intake->file, text);
    else
        intake_warn(intake, "The server marked %s as a partial reply.", intake->file);
}

static void take_point(void *data, bool is_sound, double time, double value, size_t line)
{
    Reply *reply = data;
    Intake *intake = reply->intake;
    if (!is_sound && !reply->error) {
        error_set(&reply->error, ERROR_USAGE, "has a sample that is not a time and a number");
        reading_forgive(intake->reading, intake->file, line, &reply->error);
    } else if (!(fabs(value) < 1e19)) {
        reading_skip(intake->reading, "not a finite number", intake->file, line);
    } else if (++reply->point_count > COLLECTOR_MOST_SAMPLES) {
        intake->is_full = true;
    } else {
        curve_add(reply->points, time, value);
    }
}

static void convert(GArray *curve, const MetricKind *kind)
{
    CurvePoint *points = (CurvePoint *)curve->data;
    for (guint i = 0; i < curve->len; i++) {
        bool is_unset = kind->none > 0 && points[i].value <= kind->none;
        points[i].value = is_unset ? 0 : points[i].value * kind->worth;
    }
}

static void take_series(void *data, GHashTable *labels, size_t line)
{
    Reply *reply = data;
    MetricSeries *series = series_new(labels_meaning(labels, reply->given), reply->points);
    reply->points = curve_new();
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
    check_use(reply, error);
    return !*error || source_blame(source, 1, error);
}

bool prometheus_read(Source *source, MetricRole given, GPtrArray *all, Intake *intake,
                     GError **error)
{
    Reply reply = {given, intake, g_ptr_array_new_with_free_func(series_destroy),
                   .points = curve_new()};
    const PrometheusListener listener = {take_point, take_series, take_warning, &reply};
    bool read =
        prometheus_reply_read(source, &listener, error) && check_reply(&reply, source, error);
    bool are_counters = expressions_are_counters(reply.series);
    for (guint i = 0; i < reply.series->len; i++) {
        MetricSeries *series = reply.series->pdata[i];
        series->meaning.kind.is_counter |= is_expression(series) && are_counters;
    }
    g_ptr_array_extend_and_steal(all, reply.series);
    g_array_unref(reply.points);
    g_free(reply.useless);
    g_clear_error(&reply.error);
    return read;
}
