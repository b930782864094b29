#include "drivers/queue/node_costs.h"

#include "core/sched/placer.h"
#include "io/formats/cluster.h"

GHashTable *node_costs_read(const SlurmTarget *target, GError **error)
{
    g_autoptr(GArray) nodes =
        target->cluster_file ? cluster_read(target->cluster_file, NULL, error) : nodes_new();
    if (!nodes)
        return NULL;
    GHashTable *costs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    /* A node that gets no jobs is given back, and can then be turned off. */
    const PlacementRules rules = {target->energy_weight, .stays_on = false};
    for (guint i = 0; i < nodes->len; i++) {
        const Node *node = &g_array_index(nodes, Node, i);
        NodeCost cost = {placer_brim_cost(node, &rules), node->speed};
        g_hash_table_replace(costs, g_strdup(node->name), g_memdup2(&cost, sizeof cost));
    }
    return costs;
}

double node_costs_least_speed(GHashTable *costs)
{
    double least = 1;
    GHashTableIter each;
    g_hash_table_iter_init(&each, costs);
    for (void *cost; g_hash_table_iter_next(&each, NULL, &cost);)
        least = fmin(least, ((const NodeCost *)cost)->speed);
    return least;
}
