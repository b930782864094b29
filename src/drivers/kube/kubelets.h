#pragma once

/* Reads /metrics/resource from the kubelets themselves, which needs only `get nodes/metrics`. A
 * kubelet's certificate must name its address, whatever the kubeconfig says of verifying. */

#include "drivers/kube/client.h"
#include "drivers/kube/counters.h"

typedef struct Kubelets Kubelets;

/* With a NULL ca_file it trusts the cluster's CA. The client must outlive it. */
Kubelets *kubelets_open(KubeClient *client, const char *ca_file, GError **error);
void kubelets_destroy(Kubelets *kubelets);

/* As usage_source_read, after the counters' last round. */
KubeUsage *kubelets_read(Kubelets *kubelets, const UsageNode *nodes, size_t count,
                         Counters *counters, double seconds, GError **error);
