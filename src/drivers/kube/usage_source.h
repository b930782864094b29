#pragma once

/* Where usage comes from: Prometheus, or the kubelets themselves. A source remembers the counters
 * that it last read, so CPU use is the mean since the read before. Any one thread may use it. */

#include "base/error.h"
#include "drivers/kube/usage.h"

typedef struct KubeClient KubeClient;

typedef struct {
    char *prometheus; /* its URL; NULL to ask the kubelets */
    char *token_file; /* this and the rest may be NULL */
    char *ca_file;
    char **labels;         /* NAME=VALUE, which pick one cluster where Prometheus has several */
    char *kubelet_ca_file; /* where the cluster's own CA did not sign the kubelets' certificates */
} UsageSetup;

void usage_setup_clear(UsageSetup *setup);

/* A node, as the API server lists it. */
typedef struct {
    const char *name;
    const char *address; /* its InternalIP; NULL or "" if it has none */
    int port;            /* of its kubelet; 0 for the usual one */
} UsageNode;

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
