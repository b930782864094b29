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

static bool may_run(const Cluster *cluster, const NodeState *node, DemandSum *kept,
                    const Task *task, double now)
{
    bool is_paused = task->state == TASK_PAUSED;
    double risk = task->limits->risk, others = node->others + kept->foreign;
    if (task->is_background && is_paused && now <= task->paused_at + LEAST_PAUSE)
        return false;
    /* One task keeps going, unless it was asked to give way to other work. */
    if (kept->mean - kept->foreign +
            (task->is_background ? fmax(0, others - task->limits->leave_cpus) : 0) <
        constraints_negligible_cores(node))
        return true;
    risk = task->is_background ? fmax(risk, is_paused ? RESUME_RISK : YIELD_RISK)
                               : constraints_step_risk(cluster, task->limits);
    Threshold threshold = constraints_threshold(cluster, node, task->limits);
    return kept->most + task->demand.most <= threshold.cores + NODE_ROUNDING ||
           demand_sum_above(kept, task, 0, threshold) <= risk;
}

void pausing_review(const Cluster *cluster, NodeState *node, double now, GPtrArray *changes)
{
    const GPtrArray *tasks = node->sums[node->cpus != NULL].tasks;
    g_auto(DemandSum) kept = {0};
    for (guint i = 0; tasks && i < tasks->len; i++) {
        const Task *task = tasks->pdata[i];
        if (!may_pause(cluster, node, task) && task->state == TASK_RUNNING)
            demand_sum_add(&kept, task);
    }
    for (int is_background = 0; is_background <= 1; is_background++) {
        for (guint i = 0; i < node->tasks->len; i++) {
            Task *task = node->tasks->pdata[i];
            if (task->is_background != is_background || task->state == TASK_SUSPENDED ||
                !may_pause(cluster, node, task))
                continue;
            bool runs = may_run(cluster, node, &kept, task, now);
            if (runs)
                demand_sum_add(&kept, task);
            if (runs != (task->state == TASK_RUNNING))
                g_ptr_array_add(changes, task);
        }
    }
}
