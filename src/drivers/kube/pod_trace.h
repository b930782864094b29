#pragma once

/* Makes a Trace of a cluster's history, in which each task is a pod on one node. Batch pods are
 * left out. A step in which any container of a pod is unknown is a gap for that pod. */

#include "base/trace.h"
#include "drivers/kube/prometheus_usage.h"
#include "drivers/kube/workloads.h"

/* A judgement: this many steps of pods take about 1.5 GB. */
#define POD_TRACE_MOST_SAMPLES 20000000

typedef struct PodTrace PodTrace;

/* Only pods on these KubeNodes count. past is from prometheus_usage_containers. All three must
 * outlive the result. */
PodTrace *pod_trace_new(const GPtrArray *nodes, const Workloads *workloads, GHashTable *past);
void pod_trace_destroy(PodTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PodTrace, pod_trace_destroy)

/* A UsageTaker, which fails at the limit. */
bool pod_trace_take(void *trace, double now, const KubeUsage *usage, GError **error);
/* Call it once, after the last step. NULL if there was no sample. */
Trace *pod_trace_finish(PodTrace *trace, double step);

/* Whether the trace has the pod's use since this time. */
bool pod_trace_has(const PodTrace *trace, const KubePod *pod, double since);

/* Counts of pods. */
typedef struct {
    size_t gone;            /* that are in the trace, and no longer in the API */
    size_t without_request; /* of those. Each counts as requesting the most that it had used */
    size_t without_node;    /* that were left out, since nothing says where they ran */
} PodCounts;

PodCounts pod_trace_counts(const PodTrace *trace);
