#include "io/formats/prometheus_reply.h"

#include "io/formats/json_stream.h"

#define SERIES ".data.result[]"
/* The most labels of a series that are kept, and bytes of each. These only bound memory. */
#define MOST_LABELS 200
#define LONGEST_LABEL 1000

typedef struct {
    const PrometheusListener *listener;
    GHashTable *labels; /* of the series being read */
    double pair[2];
    size_t filled;
    char *complaint; /* Prometheus's own */
    bool has_status;
} Reply;

static void take_value(void *data, const char *path, const char *text)
{
    Reply *reply = data;
    const PrometheusListener *listener = reply->listener;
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
        listener->warning(listener->reader, text);
    } else if (g_str_equal(path, ".isPartial") && g_str_equal(text, "1")) {
        listener->warning(listener->reader, NULL);
    } else {
        reply->has_status |= g_str_equal(path, ".status") || g_str_equal(path, ".data.resultType");
    }
}

static void take_close(void *data, const char *path, size_t line)
{
    Reply *reply = data;
    const PrometheusListener *listener = reply->listener;
    if (g_str_equal(path, SERIES ".values[]") || g_str_equal(path, SERIES ".value")) {
        listener->point(listener->reader, reply->filled == 2, reply->pair[0], reply->pair[1], line);
        reply->filled = 0;
    } else if (g_str_equal(path, SERIES)) {
        listener->series(listener->reader, reply->labels, line);
        g_hash_table_remove_all(reply->labels);
    }
}

bool prometheus_reply_read(Source *source, const PrometheusListener *listener, GError **error)
{
    g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Reply reply = {listener, labels, .complaint = NULL};
    bool is_json = json_stream_read(source, &(JsonListener){take_value, take_close, &reply}, error);
    g_autofree char *complaint = reply.complaint;
    if (!is_json)
        return false;
    if (complaint)
        error_set(error, ERROR_USAGE, "is an error from Prometheus: %.300s", complaint);
    else if (!reply.has_status)
        error_set(error, ERROR_USAGE, "is JSON, but not a reply of Prometheus's query_range");
    return !*error || source_blame(source, 1, error);
}
