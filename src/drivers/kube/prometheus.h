#pragma once

/* Queries to Prometheus, or to a server with its API. One thread may use it at a time. */

#include "base/error.h"
#include "drivers/kube/usage.h"
#include "io/formats/labels.h"

/* The most quantities that one query asks for. */
#define PROMETHEUS_MEASURES 4

typedef struct Prometheus Prometheus;

/* Sends nothing yet. The token's file is read again for each request, since tokens rotate. */
Prometheus *prometheus_open(const UsageSetup *setup, GError **error);
void prometheus_destroy(Prometheus *prometheus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prometheus, prometheus_destroy)

/* "Prometheus at URL", without any password. */
const char *prometheus_name(const Prometheus *prometheus);
/* Sentences on what the server has warned of since the last call. */
GPtrArray *prometheus_take_warnings(Prometheus *prometheus);

/* NAME="VALUE", or with another relation, such as "=~". The value stays text. */
char *prometheus_matcher(const char *name, const char *relation, const char *value);
/* METRIC{MATCHERS}, with those of the setup's labels too. */
char *prometheus_selector(const Prometheus *prometheus, const char *metric, const char *matchers);
/* Adds an expression to a query, which starts empty. Of its series with the same ContainerLabels,
 * the highest counts. All measures are in one query, so that they see the same samples. */
void prometheus_ask_for(GString *query, int measure, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* What the series with the same ContainerLabels had at one moment. */
typedef struct {
    ContainerLabels labels;
    const char *key;                    /* all of those in one */
    double values[PROMETHEUS_MEASURES]; /* NAN where there is none */
} PrometheusRow;

/* Gets the rows of one moment, which last until it returns. False, with error, ends the query. */
typedef bool PrometheusTaker(void *data, double time, const GPtrArray *rows, GError **error);

/* For the server's own present, which take gets as NAN. It waits for up to so many seconds. */
bool prometheus_query(Prometheus *prometheus, const char *query, double seconds,
                      PrometheusTaker *take, void *data, GError **error);

/* Whole seconds. */
typedef struct {
    double start;
    double end;
    double step;
} PrometheusRange;

/* For each step from the start up to the end, in order. It asks in pages and holds only one. Those
 * get smaller if the server refuses one, as it does past its limit of samples. */
bool prometheus_query_range(Prometheus *prometheus, const char *query, PrometheusRange range,
                            PrometheusTaker *take, void *data, GError **error);
