#pragma once

/* What each container of each workload has used, summed up from history. Its memory grows with the
 * containers and pods, and not with the samples. */

#include "core/cpu/cpu_request.h"
#include "drivers/kube/prometheus_usage.h"
#include "drivers/kube/workloads.h"

/* In core-seconds or byte-seconds, over the time in which the resource was measured. */
typedef struct {
    double requested;
    double unused; /* use above the request does not make up for use below it */
} Holding;

/* All pods of a workload in one day. */
typedef struct {
    double peak;      /* bytes; 0 if there was no sample */
    double killed_at; /* the bytes that a container had when it was killed for memory, or 0 */
} MemoryDay;

typedef struct {
    Holding held[KUBE_RESOURCES];
    CpuUses cpu;
    GArray *days;       /* MemoryDay, from the newest, which ends with the history */
    double seconds;     /* of the steps in which any pod had a sample */
    double pod_seconds; /* summed over the pods */
    double last_step;
    size_t pods;
    size_t kills; /* pods in which it was killed for memory */
} ContainerUse;

typedef struct WorkloadUse WorkloadUse;

/* past is from prometheus_usage_containers. It and the workloads must outlive the result. */
WorkloadUse *workload_use_new(const Workloads *workloads, GHashTable *past, PrometheusRange range);
void workload_use_destroy(WorkloadUse *use);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkloadUse, workload_use_destroy)

/* A UsageTaker that never fails. */
bool workload_use_take(void *use, double now, const KubeUsage *usage, GError **error);
/* Call it once, after the last step. It adds the kills. */
void workload_use_finish(WorkloadUse *use);

/* NULL if nothing is known of it. */
const ContainerUse *workload_use_of(const WorkloadUse *use, const WorkloadContainer *container);

typedef struct {
    double seconds;   /* of the steps that had any sample */
    size_t ownerless; /* containers of pods that are gone, and whose workloads are too */
} UseTotals;

UseTotals workload_use_totals(const WorkloadUse *use);
