#pragma once

/* Plays a usage trace through the Kubernetes driver: each machine is a node, and each task an
 * ordinary pod. What a node offers is judged by the Peak Oracle. It is violated if its pods, within
 * the horizon, need any of it. */

#include "base/trace.h"
#include "drivers/kube/reclaim.h"
#include "drivers/replay/risk_test.h"

typedef enum {
    RECLAIM_BY_BRIM,
    RECLAIM_BY_KOORDINATOR, /* its default: 60% of the node, less the present use */
    RECLAIM_BY_SHARE,       /* learns nothing: 60% of the requests */
    RECLAIM_BY_ORACLE,
    RECLAIM_POLICIES,
} ReclaimPolicy;

extern const char *const reclaim_policy_names[RECLAIM_POLICIES];

/* Means over the scored steps, which leave out the first and last horizon; NAN with none. */
typedef struct {
    double points;    /* the scored steps of nodes that had pods */
    double requested; /* cores, as are the next three */
    double used;
    double offered;
    double reclaimed; /* the part of the offer that pods had requested */
    double share;     /* of a node's requests that were reclaimed */
    double violation_rate;
    double severity; /* the shortfall as a share of the peak, counting 0 where there was none */
} ReclaimScore;

typedef struct {
    ReclaimNode last; /* at the end of the trace, which owns the name; unknown if it had no pods */
    ReclaimScore scores[RECLAIM_POLICIES];
} ReclaimedNode;

typedef struct {
    ReclaimScore scores[RECLAIM_POLICIES]; /* with the cores summed over the nodes */
    Overloads violations;                  /* brim's, for risk_test */
    double busy_nodes; /* that had pods, on average; NAN if no step was scored */
    double writes;     /* of the resource, for each node and day */
    GArray *nodes;     /* ReclaimedNode, in the order of the trace's machines */
} ReclaimReplay;

void reclaim_replay_clear(ReclaimReplay *replay);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReclaimReplay, reclaim_replay_clear)

/* It takes the step from the trace. capacities has the cores of each machine. Where it is NULL or
 * NAN, a node is as large as the most that its pods have requested so far. decisions, unless NULL,
 * gets a PeakDecision for each node and step, with the cores that brim did not offer. */
ReclaimReplay reclaim_replay(const Trace *trace, const ReclaimRules *rules,
                             const double *capacities, GArray *decisions);
