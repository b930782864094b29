#include "core/sched/pausing.h"

#include "core/sched/constraints.h"

/* A background task runs at idle priority and harms little. So it pauses only once overload is
 * likelier than not, and resumes at the second risk. The gap, and the seconds for which it stays
 * paused, keep it from flapping. All three are judgements. */
#define YIELD_RISK 0.5
#define RESUME_RISK 0.2
#define LEAST_PAUSE 1.0

static bool may_pause(const Cluster *cluster, const NodeState *node, const Task *task)
{
    return task->node == node && !task->is_foreign &&
           (task->is_background || cluster->params.pauses);
}

/* The tasks that are to run, so far. */
typedef struct {
    DemandSum sum;
    double seen; /* the cores that the own ones have just shown that they want */
} Kept;

/* A forecast may not believe a rise that it has never seen, so a task counts at its latest use too.
 * That moves toward all that it can use as overloads tighten the risk, and all the way on a node
 * that was full, where its use was cut short. */
static double seen_cores(const Cluster *cluster, const NodeState *node, const Task *task)
{
    if (task->is_foreign || task->is_background)
        return 0;
    double trust = node->is_full ? 0 : risk_controller_risk(cluster->params.controller, 1);
    return trust * task->usage.window.cpu.latest[0] + (1 - trust) * task->demand.most;
}

static void keep(Kept *kept, const Cluster *cluster, const NodeState *node, const Task *task)
{
    demand_sum_add(&kept->sum, task);
    kept->seen += seen_cores(cluster, node, task);
}

static bool may_run(const Cluster *cluster, const NodeState *node, Kept *kept, const Task *task,
                    double now)
{
    DemandSum *sum = &kept->sum;
    Threshold threshold = constraints_threshold(cluster, node, task->limits);
    double risk = constraints_step_risk(cluster, task->limits), ahead = sum->mean - sum->foreign;
    if (task->is_background) {
        bool is_paused = task->state == TASK_PAUSED;
        if (is_paused && now <= task->paused_at + LEAST_PAUSE)
            return false;
        risk = fmax(task->limits->risk, is_paused ? RESUME_RISK : YIELD_RISK);
        ahead += fmax(0, node->others + sum->foreign - task->limits->leave_cpus);
    } else if (sum->own &&
               kept->seen + seen_cores(cluster, node, task) > threshold.cores + NODE_ROUNDING) {
        return false;
    }
    /* One task keeps going, unless it was asked to give way to other work. */
    return ahead < constraints_negligible_cores(node) ||
           sum->most + task->demand.most <= threshold.cores + NODE_ROUNDING ||
           demand_sum_above(sum, task, 0, threshold) <= risk;
}

void pausing_review(const Cluster *cluster, NodeState *node, double now, GArray *changes)
{
    const GPtrArray *tasks = node->sums[node->cpus != NULL].tasks;
    Kept kept = {0};
    for (guint i = 0; tasks && i < tasks->len; i++) {
        const Task *task = tasks->pdata[i];
        if (!may_pause(cluster, node, task) && task->state == TASK_RUNNING)
            keep(&kept, cluster, node, task);
    }
    for (int is_background = 0; is_background <= 1; is_background++) {
        for (guint i = 0; i < node->tasks->len; i++) {
            Task *task = node->tasks->pdata[i];
            if (task->is_background != is_background || task->state == TASK_SUSPENDED ||
                !may_pause(cluster, node, task))
                continue;
            bool runs = !task->paused_for && may_run(cluster, node, &kept, task, now);
            if (runs)
                keep(&kept, cluster, node, task);
            if (runs != (task->state == TASK_RUNNING))
                g_array_append_vals(
                    changes, &(Action){runs ? ACTION_RESUME : ACTION_PAUSE, task, node, 0}, 1);
        }
    }
    demand_sum_clear(&kept.sum);
}
