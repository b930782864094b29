/* Node weights in the order that placement prefers. Slurm fills the lightest nodes first. */

#include <math.h>

#include "core/sched/placer.h"
#include "drivers/slurm/journal.h"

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

/* Sets the cost of each of Slurm's nodes, NAN if the cluster file lacks it, and gives the least. */
static double find_costs(ChangePlan *plan, double *costs)
{
    const AdvisorSetup *setup = &plan->advisor->setup;
    const GArray *nodes = plan->state->nodes;
    double least = INFINITY;
    guint named = 0;
    for (guint i = 0; i < nodes->len; i++)
        costs[i] = NAN;
    for (guint i = 0; i < setup->cluster->len; i++) {
        const Node *node = &g_array_index(setup->cluster, Node, i);
        const SlurmNode *live = slurm_node(plan->state, node->name);
        if (live)
            least = fmin(least, costs[live - (const SlurmNode *)nodes->data] =
                                    fmin(placer_brim_cost(node, &setup->rules), INFINITY));
        else if (named == i)
            advisor_complain(plan->advisor, "Slurm has no node '%s' of the cluster file",
                             node->name);
        named += live != NULL;
    }
    if (named < nodes->len)
        advisor_complain(plan->advisor,
                         "the cluster file names %u of Slurm's %u nodes; the others keep their "
                         "weights, and brim's go from 1 to %d",
                         named, nodes->len, HEAVIEST);
    return least;
}

void plan_weights(ChangePlan *plan)
{
    if (!plan->advisor->setup.cluster)
        return;
    const GArray *nodes = plan->state->nodes;
    g_autofree double *costs = g_new(double, nodes->len + 1);
    double least = find_costs(plan, costs);
    for (guint i = 0; i < nodes->len; i++) {
        const SlurmNode *node = &g_array_index(nodes, SlurmNode, i);
        bool is_ranked = !isnan(costs[i]) && isfinite(least);
        int weight = (int)fmin(1 + floor((costs[i] - least) / log(COST_STEP)), HEAVIEST);
        Change *open = g_hash_table_lookup(plan->open[CHANGE_WEIGHT], node->name);
        /* The cluster file has changed. Going back first keeps the original weight on record. */
        if (open && (!is_ranked || weight != node->weight))
            open->state = CHANGE_UNDOING;
        if (!is_ranked || weight == node->weight || isnan(node->weight) || open ||
            !try_node(plan, node))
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
