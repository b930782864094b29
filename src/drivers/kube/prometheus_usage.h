#pragma once

/* What Prometheus has of a cluster: the use that cAdvisor or the kubelets' /metrics/resource have
 * measured, and what kube-state-metrics remembers of pods. */

#include "drivers/kube/counters.h"
#include "drivers/kube/prometheus.h"

typedef struct {
    const UsageNode *nodes; /* by which a scraped address gets its node's name */
    size_t node_count;
    const char *namespace;  /* NULL for all, and for whole nodes too */
    const char *pod_prefix; /* NULL for all pods */
} UsageScope;

/* The latest samples, after the counters' last round. It waits for up to so many seconds. */
KubeUsage *prometheus_usage_latest(Prometheus *prometheus, const UsageScope *scope,
                                   Counters *counters, double seconds, GError **error);

/* False, with error, ends the history. */
typedef bool UsageTaker(void *data, double now, const KubeUsage *usage, GError **error);

/* Gives what a read at each step would have given, oldest first, but with the highest memory of the
 * step. Warnings stay with the Prometheus. */
bool prometheus_usage_history(Prometheus *prometheus, const UsageScope *scope,
                              PrometheusRange range, UsageTaker *take, void *data, GError **error);

/* The highest that a container had. */
typedef struct {
    double cpu_request; /* these two are both NAN if neither was recorded */
    double memory_request;
    double killed_limit; /* bytes; NAN unless it was killed for memory, and 0 if it had no limit */
} PastContainer;

/* PastContainer by "namespace/pod/container". It is empty without kube-state-metrics. */
GHashTable *prometheus_usage_containers(Prometheus *prometheus, const UsageScope *scope,
                                        PrometheusRange range, GError **error);
