#include "core/sched/placer.h"

#include "core/sched/constraints.h"

/* The overcommitted nodes that get the full check, which takes microseconds for each task. A node
 * is not worth it unless so many deviations above the mean fit, which is a risk of about 7%. */
#define MOST_TRIED 8
#define LEAST_DEVIATIONS 1.5
/* A flat curve would cost nothing, which has no logarithm. */
#define LEAST_WATTS 0.01
/* Each puts a node behind all that do without it, the second also behind all with the first. */
#define NO_CURVE 1e3
#define LATE 1e6

typedef struct {
    NodeState *node;
    double cost;
} Offer;

static double watts_for(const NodeState *node, const Task *task, const PlacementRules *rules)
{
    /* The long tasks, which take most energy, are mostly the busy ones. */
    double use = (task->demand.mean + task_request(task)) / 2;
    /* Tasks that wait are likely to follow it, and to share what it costs to get going. */
    double room = (node->cores - node->requested) / task_request(task);
    double group = MAX(1, MIN(room, 1 + (double)task->backlog));
    double rise = node_watts(node, group * use) - node->watts;
    /* Any of a node's tasks may be the last, which alone keeps it awake. */
    return rise / group + (rules->stays_on ? 0 : node->idle_watts / (node->sums[0].own + group));
}

double placer_brim_task_cost(const NodeState *node, const Task *task, const PlacementRules *rules)
{
    double speed = node->log_speed, weight = rules->energy_weight;
    if (node_is_late(node, task))
        return LATE - speed;
    if (isnan(node->idle_watts))
        return (weight > 0 ? NO_CURVE : 0) - speed;
    double watts = watts_for(node, task, rules);
    return weight * logf((float)MAX(watts, LEAST_WATTS)) - speed;
}

double placer_brim_cost(const Node *spec, const PlacementRules *rules)
{
    NodeState *node = node_new(spec->cores, spec, NULL, 0);
    Task task = task_new(0, 0, 1, NULL);
    task.demand.mean = 1;
    task.backlog = SIZE_MAX;
    double cost = placer_brim_task_cost(node, &task, rules);
    node_destroy(node);
    return cost;
}

static bool is_worth_trying(const NodeState *node, const Task *task)
{
    const DemandSum *sum = &node->sums[0];
    double spare = node->cores - sum->mean - task->demand.mean;
    return sum->life + task->demand.life.together <= node->cores + NODE_ROUNDING && spare >= 0 &&
           spare * spare >=
               LEAST_DEVIATIONS * LEAST_DEVIATIONS * (sum->variance + task->demand.variance);
}

static double load_of(const NodeState *node, const Task *task)
{
    return (node->sums[0].mean + task->demand.mean) / node->cores;
}

static NodeState *choose(const Cluster *cluster, const Task *task)
{
    Offer sure = {NULL, INFINITY}, tried[MOST_TRIED + 1];
    size_t count = 0;
    NodeState *roomiest = NULL;
    for (guint i = 0; i < cluster->nodes->len; i++) {
        NodeState *node = cluster->nodes->pdata[i];
        const DemandSum *sum = &node->sums[0];
        bool is_sure = !sum->own || sum->most + task->demand.most <= node->cores + NODE_ROUNDING;
        if (!(is_sure || is_worth_trying(node, task)) || !node_could_hold(node, task))
            continue;
        Offer offer = {node, placer_brim_task_cost(node, task, &cluster->params.placement)};
        if (offer.cost >= sure.cost)
            continue;
        if (is_sure) {
            sure = offer;
            continue;
        }
        roomiest = roomiest && load_of(roomiest, task) <= load_of(node, task) ? roomiest : node;
        size_t place = count;
        for (; place && tried[place - 1].cost > offer.cost; place--)
            tried[place] = tried[place - 1];
        tried[place] = offer;
        count += count < MOST_TRIED;
    }
    for (size_t i = 0; i < count && tried[i].cost < sure.cost; i++)
        if (!constraints_check(cluster, tried[i].node, task).hold)
            return tried[i].node;
    if (sure.node || !roomiest)
        return sure.node;
    /* The cheapest nodes fill up first, and must not hide the room on all others. */
    return constraints_check(cluster, roomiest, task).hold ? NULL : roomiest;
}

const Placer placer_brim = {"brim", true, choose};
