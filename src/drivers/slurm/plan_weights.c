/* Node weights in the order that placement prefers. Slurm fills the lightest nodes first. */

#include <math.h>

#include "core/sched/placer.h"
#include "drivers/slurm/plan.h"

/* Nodes within this ratio of cost get the same weight. A judgement: many different weights slow
 * Slurm down. */
#define COST_STEP 1.03
/* The weight of a node whose power is unknown, or that costs some 19 times the best. */
#define HEAVIEST 100

/* As plan_try. */
static bool try_node(ChangePlan *plan, const SlurmNode *node)
{
    guint tries = GPOINTER_TO_UINT(g_hash_table_lookup(plan->advisor->weight_tries, node->name));
    if (tries >= (plan->is_on[CHANGE_WEIGHT] ? MOST_TRIES : 1))
        return false;
    g_hash_table_insert(plan->advisor->weight_tries, g_strdup(node->name),
                        GUINT_TO_POINTER(tries + 1));
    return true;
}

void plan_weights(ChangePlan *plan)
{
    const AdvisorSetup *setup = &plan->advisor->setup;
    const GArray *nodes = plan->state->nodes;
    g_autofree double *costs = g_new(double, nodes->len + 1);
    double least = INFINITY;
    for (guint i = 0; i < nodes->len; i++)
        costs[i] = INFINITY;
    for (guint i = 0; setup->cluster && i < setup->cluster->len; i++) {
        const Node *node = &g_array_index(setup->cluster, Node, i);
        const SlurmNode *live = slurm_node(plan->state, node->name);
        if (live)
            least = fmin(least, costs[live - (const SlurmNode *)nodes->data] =
                                    placer_brim_cost(node, &setup->rules));
    }
    for (guint i = 0; isfinite(least) && i < nodes->len; i++) {
        const SlurmNode *node = &g_array_index(nodes, SlurmNode, i);
        int weight = (int)fmin(1 + floor((costs[i] - least) / log(COST_STEP)), HEAVIEST);
        Change *open = g_hash_table_lookup(plan->open[CHANGE_WEIGHT], node->name);
        /* The cluster file has changed. Going back first keeps the original weight on record. */
        if (open && weight != node->weight)
            open->state = CHANGE_UNDOING;
        if (weight == node->weight || isnan(node->weight) || open || !try_node(plan, node))
            continue;
        g_autofree char *reason =
            weight == HEAVIEST
                ? g_strdup("its power is unknown, or far the highest")
                : g_strdup_printf("in time and energy it costs %.2f times the best node",
                                  exp(costs[i] - least));
        plan_want(plan, CHANGE_WEIGHT, node->name, g_strdup_printf("%.0f", node->weight),
                  g_strdup_printf("%d", weight), "%s", reason);
    }
}
