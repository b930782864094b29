#pragma once

/* Where usage comes from: Prometheus, or the kubelets themselves. A source remembers the counters
 * that it last read, so CPU use is the mean since the read before. Any one thread may use it. */

#include "drivers/kube/client.h"
#include "drivers/kube/prometheus_usage.h"

typedef struct UsageSource UsageSource;

/* Sends nothing yet. Kubelets get the client's credentials, so it must outlive the source. */
UsageSource *usage_source_open(const UsageSetup *setup, KubeClient *client, GError **error);
void usage_source_destroy(UsageSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UsageSource, usage_source_destroy)

/* The latest samples. It waits for up to so many seconds in all. A kubelet that fails is only one
 * of the troubles; NULL, with error, means that nothing could be read. */
KubeUsage *usage_source_read(UsageSource *source, const UsageNode *nodes, size_t count,
                             double seconds, GError **error);
/* "the kubelets", or "Prometheus at URL" without any password. */
const char *usage_source_name(const UsageSource *source);
/* For history, which only Prometheus has. NULL if the source is the kubelets. */
Prometheus *usage_source_prometheus(const UsageSource *source);
