#include "core/sched/node.h"

#include "base/cpus.h"
#include "core/energy/power.h"

double node_watts(const NodeState *node, double more)
{
    double cores = node->base_load + node->sums[0].mean + more;
    return power_at(&node->spec->curve, cores > 0 ? cores / node->cores : 0);
}

void node_set_spec(NodeState *node, const Node *spec, double base_load)
{
    node->spec = spec;
    node->base_load = base_load;
    node->watts = spec ? node_watts(node, 0) : NAN;
    node->idle_watts = spec ? power_at(&spec->curve, 0) : NAN;
    node->log_speed = spec ? log(spec->speed) : 0;
}

NodeState *node_new(double cores, const Node *spec, const cpu_set_t *cpus, int64_t quota)
{
    NodeState *node = g_new(NodeState, 1);
    *node = (NodeState){.cores = cores,
                        .cpus = cpus,
                        .quota = quota,
                        .tasks = g_ptr_array_new(),
                        .sharers = g_ptr_array_new(),
                        .pool = pool_new()};
    node_set_spec(node, spec, 0);
    if (spec && !isnan(spec->memory))
        node->pool.capacity[RESOURCE_MEMORY] = spec->memory;
    g_ptr_array_add(node->sharers, node);
    return node;
}

void node_destroy(NodeState *node)
{
    for (guint i = 1; i < node->sharers->len; i++)
        g_ptr_array_remove(((NodeState *)node->sharers->pdata[i])->sharers, node);
    demand_sum_clear(&node->sums[0]);
    demand_sum_clear(&node->sums[1]);
    g_ptr_array_unref(node->tasks);
    g_ptr_array_unref(node->sharers);
    g_free(node);
}

static void count_mean(NodeState *node, const Task *task, double cores)
{
    if (!task->is_background && !task->is_foreign)
        *(task->node->quota == node->quota ? &node->within_quota : &node->outside_quota) += cores;
    if (node->spec)
        node->watts = node_watts(node, 0);
}

/* Only a machine's own CPUs can have background tasks, so other nodes keep one sum. */
static size_t sums_of(const NodeState *node)
{
    return node->cpus ? 2 : 1;
}

static void count_on(NodeState *node, const Task *task, int sign)
{
    for (size_t i = task->is_background; i < sums_of(node); i++)
        (sign > 0 ? demand_sum_add : demand_sum_remove)(&node->sums[i], task);
    count_mean(node, task, sign * task->demand.mean);
}

void node_meet(NodeState *node, NodeState *other)
{
    if (!node->cpus || !other->cpus || !cpus_overlap(node->cpus, other->cpus))
        return;
    g_ptr_array_add(node->sharers, other);
    g_ptr_array_add(other->sharers, node);
    for (guint i = 0; i < other->tasks->len; i++) {
        const Task *task = other->tasks->pdata[i];
        if (task->state != TASK_SUSPENDED && !task->is_foreign)
            count_on(node, task, 1);
    }
}

/* The driver gives a foreign task to each node that it concerns. */
static guint sharers_of(const Task *task)
{
    return task->is_foreign ? 1 : task->node->sharers->len;
}

void node_count(const Task *task, int sign)
{
    for (guint i = 0; i < sharers_of(task); i++)
        count_on(task->node->sharers->pdata[i], task, sign);
}

void node_recount(const Task *task, const Demand *before)
{
    for (guint i = 0; i < sharers_of(task); i++) {
        NodeState *node = task->node->sharers->pdata[i];
        for (size_t sum = task->is_background; sum < sums_of(node); sum++)
            demand_sum_update(&node->sums[sum], task, before);
        count_mean(node, task, task->demand.mean - before->mean);
    }
}

bool node_counts(const NodeState *node, const Task *candidate, const Task *task)
{
    return task->state != TASK_SUSPENDED && task->is_background <= candidate->is_background &&
           (task->node == node ||
            (!task->is_foreign && g_ptr_array_find(node->sharers, task->node, NULL)));
}

double node_cores(const NodeState *node, const Limits *limits)
{
    double cores = node->cores;
    /* The sums hold tasks that its quota does not limit, so the quota is widened by those. A task
     * that would be alone under it is limited by the CPUs only. */
    if (node->outside_quota > NODE_ROUNDING)
        cores = fmin(node->within_quota > NODE_ROUNDING ? cores + node->outside_quota : INFINITY,
                     CPU_COUNT(node->cpus));
    return fmax(0, cores - limits->leave_cpus);
}

double node_capacity(const NodeState *node, const Limits *limits)
{
    /* Other work first takes the cores that are left for it. */
    double spared = fmin(limits->leave_cpus, node_other_work(node));
    return node_cores(node, limits) * (1 + limits->margin) - node->others + spared;
}
