#pragma once

/* What a cluster's history says of each of its nodes as it is now. */

#include "drivers/kube/pod_trace.h"
#include "drivers/kube/reclaim_replay.h"

/* In cores, as in ReclaimNode and ReclaimScore. A pod with no recent sample counts at its request.
 */
typedef struct {
    const char *name;
    double capacity;
    double requested;
    double used; /* NAN if no pod has a recent sample */
    double peak;
    double offered;
    double reclaimed;
    double mean_reclaimed; /* this and the next are over the history, and NAN with too little */
    double violation_rate;
    double pods;
    double unmeasured_pods;
} NodeFinding;

typedef struct {
    ReclaimReplay replay;
    NodeFinding total; /* with no name */
    PodCounts pods;
    GArray *nodes;  /* NodeFinding */
    double seconds; /* from the first sample to the last */
    double step;
} ClusterFinding;

/* The trace is that of pods, and the history ends at now. nodes holds KubeNode, and must outlive
 * the result. */
ClusterFinding reclaim_report(const Trace *trace, const PodTrace *pods, const GPtrArray *nodes,
                              const Workloads *workloads, const ReclaimRules *rules, double now);
void cluster_finding_clear(ClusterFinding *finding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClusterFinding, cluster_finding_clear)
