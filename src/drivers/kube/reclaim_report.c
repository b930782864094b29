#include "drivers/kube/reclaim_report.h"

#include <math.h>

typedef struct {
    NodeFinding finding;
    /* The cores that are requested by pods with no recent sample. The first are of those that
     * should have had samples and never had one, and so are kept free throughout the replay. */
    double never_measured;
    double unmeasured;
} NodeSums;

static void add_pod(GHashTable *by_name, const KubePod *pod, const PodTrace *pods, double recent)
{
    NodeSums *node = g_hash_table_lookup(by_name, pod->node);
    if (!node || kube_pod_is_finished(pod) || kube_extended(&pod->requests, KUBE_BATCH_CPU) > 0)
        return;
    node->finding.pods++;
    node->finding.requested += pod->requests.cores;
    if (pod_trace_has(pods, pod, recent))
        return;
    node->finding.unmeasured_pods++;
    bool is_never = !pod_trace_has(pods, pod, -INFINITY) && !(pod->meta.created > recent);
    *(is_never ? &node->never_measured : &node->unmeasured) += pod->requests.cores;
}

static void add_replay(NodeSums *node, const ReclaimedNode *played)
{
    NodeFinding *own = &node->finding;
    own->mean_reclaimed = played->scores[RECLAIM_BY_BRIM].reclaimed;
    own->violation_rate = played->scores[RECLAIM_BY_BRIM].violation_rate;
    if (own->unmeasured_pods == own->pods)
        return;
    own->used = played->last.used;
    own->peak = played->last.peak + node->never_measured + node->unmeasured;
}

static void add_node(ClusterFinding *found, NodeFinding node)
{
    node.peak = isnan(node.peak) ? node.requested : node.peak;
    node.offered = fmax(node.capacity - node.peak, 0);
    node.reclaimed = fmax(node.offered - fmax(node.capacity - node.requested, 0), 0);
    g_array_append_val(found->nodes, node);
    NodeFinding *total = &found->total;
    total->capacity += node.capacity;
    total->requested += node.requested;
    total->used = isnan(node.used) ? total->used : fmax(total->used, 0) + node.used;
    total->peak += node.peak;
    total->offered += node.offered;
    total->reclaimed += node.reclaimed;
    total->pods += node.pods;
    total->unmeasured_pods += node.unmeasured_pods;
}

ClusterFinding reclaim_report(const Trace *trace, const PodTrace *pods, const GPtrArray *nodes,
                              const Workloads *workloads, const ReclaimRules *rules, double now)
{
    g_autofree NodeSums *sums = g_new(NodeSums, nodes->len);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < nodes->len; i++) {
        const KubeNode *node = nodes->pdata[i];
        sums[i] =
            (NodeSums){.finding = {node->meta.name, node->allocatable.cores, .used = NAN,
                                   .peak = NAN, .mean_reclaimed = NAN, .violation_rate = NAN}};
        g_hash_table_insert(by_name, node->meta.name, &sums[i]);
    }
    /* A pod counts as measured only if the replay's last word on its node includes it. */
    double recent = fmax(trace->end, now - fmax(rules->stale, trace->step));
    const GPtrArray *all = workloads_all(workloads);
    for (guint i = 0; i < all->len; i++) {
        const GPtrArray *own = ((const KubeWorkload *)all->pdata[i])->pods;
        for (guint j = 0; j < own->len; j++)
            add_pod(by_name, own->pdata[j], pods, recent);
    }
    g_autofree double *capacities = g_new(double, trace->machines->len);
    for (guint i = 0; i < trace->machines->len; i++) {
        const NodeSums *node = g_hash_table_lookup(by_name, trace->machines->pdata[i]);
        capacities[i] = fmax(node->finding.capacity - node->never_measured, 0);
    }
    ClusterFinding found = {
        reclaim_replay(trace, rules, capacities, NULL), .pods = pod_trace_counts(pods),
        .nodes = g_array_new(false, false, sizeof(NodeFinding)),
        .seconds = trace->end - trace->start + trace->step, .step = trace->step};
    const ReclaimScore *score = &found.replay.scores[RECLAIM_BY_BRIM];
    found.total = (NodeFinding){
        .used = NAN, .mean_reclaimed = score->reclaimed, .violation_rate = score->violation_rate};
    for (guint i = 0; i < trace->machines->len; i++)
        add_replay(g_hash_table_lookup(by_name, trace->machines->pdata[i]),
                   &g_array_index(found.replay.nodes, ReclaimedNode, i));
    for (guint i = 0; i < nodes->len; i++)
        add_node(&found, sums[i].finding);
    return found;
}

void cluster_finding_clear(ClusterFinding *finding)
{
    reclaim_replay_clear(&finding->replay);
    g_clear_pointer(&finding->nodes, g_array_unref);
}
