#pragma once

/* Lists what Workloads are made from. A NULL namespace stands for all. */

#include "drivers/kube/client.h"
#include "drivers/kube/workloads.h"

/* From the pods alone, which needs no other right. */
Workloads *workloads_list_pods(KubeClient *client, const char *namespace, GError **error);
/* With their templates, their namespaces' LimitRanges and their autoscalers. */
Workloads *workloads_list(KubeClient *client, const char *namespace, GError **error);
