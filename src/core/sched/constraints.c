#include "core/sched/constraints.h"

#include "core/sched/concurrency.h"

/* The share of time stalled on memory at which nothing more starts. It is a judgement: a machine
 * with room shows next to none. */
#define HIGH_MEMORY_PRESSURE 0.1
/* Of a core, for each of a node's first two. It is the default margin of overload. */
#define NEGLIGIBLE_SHARE 0.05
/* Tasks that work in short bursts queue for a core even when their mean demand fits. While that
 * slows them by more than the first share, more tasks than cores get only the second share of the
 * node. Both were chosen on the waiting batch of bench/batches. */
#define TOLERATED_DELAY 0.15
#define RELAXED_LOAD 0.95
/* Where tasks can be paused, an overload ends after one step, and not after a run of about this
 * many, as on the surf traces. So one may begin that much more often. */
#define OVERLOAD_RUN 10
/* Halving so often finds the spare cores to within 1/20,000 of the node. */
#define BISECTIONS 16

typedef struct {
    const Cluster *cluster;
    NodeState *node;
    const Task *task;
    DemandSum *sum;
    Threshold threshold;
    double others; /* cores, foreign tasks included */
    double busy;   /* cores, of the own tasks that it competes with */
} Candidate;

typedef Verdict Constraint(const Candidate *candidate);

static Verdict hold_above(Hold hold, double value, double limit)
{
    return (Verdict){value > limit ? hold : HOLD_NONE, value, limit, 0};
}

static Verdict max_tasks(const Candidate *candidate)
{
    const Task *task = candidate->task;
    if (!task->owner || !(task->limits->max_tasks > 0))
        return (Verdict){0};
    int tasks = task->owner->tasks[0] + (task->is_background ? task->owner->tasks[1] : 0);
    return (Verdict){tasks >= task->limits->max_tasks ? HOLD_CEILING : HOLD_NONE, tasks,
                     task->limits->max_tasks, 0};
}

static Verdict like_tasks(const Candidate *candidate)
{
    if (!candidate->cluster->params.slowdown_stats)
        return (Verdict){0};
    ConcurrencyLimit limit = concurrency_of(candidate->cluster, candidate->node, candidate->task);
    return concurrency_check(&limit);
}

/* Memory and processes are only estimates, so a task that would be alone in a pool may try. */
static Verdict resources(const Candidate *candidate)
{
    const Task *task = candidate->task;
    for (size_t resource = 0; resource < RESOURCES; resource++) {
        for (size_t i = 0; i <= TASK_POOLS && task->needs[resource] > 0; i++) {
            const Pool *pool = i < TASK_POOLS ? task->pools[i] : &candidate->node->pool;
            if (!pool || (!pool->tasks && resource >= RESOURCE_KINDS))
                continue;
            double spare = pool_room(pool, task->limits, resource) - pool->used[resource];
            if (task->needs[resource] > spare)
                return (Verdict){HOLD_RESOURCE, task->needs[resource], fmax(spare, 0),
                                 (int64_t)resource};
        }
    }
    return (Verdict){0};
}

static Verdict memory_pressure(const Candidate *candidate)
{
    const Pool *machine = candidate->task->pools[0];
    return hold_above(HOLD_MEMORY_PRESSURE,
                      machine && machine->tasks ? candidate->node->memory_pressure : 0,
                      HIGH_MEMORY_PRESSURE);
}

static Verdict fair_share(const Candidate *candidate)
{
    const NodeState *node = candidate->node;
    const Limits *limits = candidate->task->limits;
    double lent = candidate->threshold.cores - node_capacity(node, limits);
    double share = node_cores(node, limits) * (1 + limits->margin) / (node->rivals + 1);
    return hold_above(HOLD_RIVAL, candidate->busy + candidate->task->demand.mean,
                      node->rivals ? share + lent : INFINITY);
}

/* No forecast keeps out a task while all could have the most that they may want. */
static bool is_overcommitted(const Candidate *candidate)
{
    return candidate->sum->most + candidate->task->demand.most >
           candidate->threshold.cores + NODE_ROUNDING;
}

static double risk_up_to(const Candidate *candidate, double enough)
{
    const Task *task = candidate->task;
    double worst = 0;
    size_t horizons = candidate->cluster->params.pauses ? 1 : FORECAST_HORIZONS;
    for (size_t horizon = 0; horizon < horizons && worst <= enough; horizon++)
        if (!horizon || task->forecast.cores[horizon].p_zero < 1)
            worst =
                fmax(worst, demand_sum_above(candidate->sum, task, horizon, candidate->threshold));
    return worst;
}

double constraints_step_risk(const Cluster *cluster, const Limits *limits)
{
    double risk = risk_controller_risk(cluster->params.controller, limits->risk);
    return cluster->params.pauses ? fmin(OVERLOAD_RUN * risk, fmax(risk, 0.5)) : risk;
}

static Verdict overload_risk(const Candidate *candidate)
{
    if (!is_overcommitted(candidate))
        return (Verdict){0};
    if (candidate->node->is_full)
        return (Verdict){.hold = HOLD_FULL};
    double risk = constraints_step_risk(candidate->cluster, candidate->task->limits);
    return hold_above(HOLD_CPU, risk_up_to(candidate, risk), risk);
}

static Verdict rising_together(const Candidate *candidate)
{
    if (!is_overcommitted(candidate))
        return (Verdict){0};
    return hold_above(HOLD_COHORT, demand_sum_cohorts(candidate->sum, candidate->task),
                      candidate->threshold.cores + NODE_ROUNDING);
}

static Verdict queueing(const Candidate *candidate)
{
    const NodeState *node = candidate->node;
    const Task *task = candidate->task;
    double cores = node_cores(node, task->limits);
    double lent = candidate->threshold.cores - node_capacity(node, task->limits);
    if (node->delay <= TOLERATED_DELAY || task->demand.mean < IDLE_CORES ||
        candidate->sum->busy + 1 <= cores - candidate->others)
        return (Verdict){0};
    return hold_above(HOLD_CONTENTION, candidate->busy + task->demand.mean + candidate->others,
                      RELAXED_LOAD * cores + lent);
}

static Constraint *const limit_constraints[] = {max_tasks, like_tasks, resources, memory_pressure,
                                                NULL};
static Constraint *const cpu_constraints[] = {fair_share, overload_risk, rising_together, queueing,
                                              NULL};

static Verdict first_hold(Constraint *const *table, const Candidate *candidate)
{
    for (; *table; table++) {
        Verdict verdict = (*table)(candidate);
        if (verdict.hold)
            return verdict;
    }
    return (Verdict){0};
}

double constraints_negligible_cores(const NodeState *node)
{
    return NEGLIGIBLE_SHARE * fmin(node->cores, 2);
}

Threshold constraints_threshold(const Cluster *cluster, const NodeState *node, const Limits *limits)
{
    double capacity = node_capacity(node, limits);
    return (Threshold){fmax(capacity, node->cores * (1 + limits->margin)), capacity,
                       risk_controller_burst_headroom(cluster->params.controller, limits->risk)};
}

static Candidate candidate_of(const Cluster *cluster, NodeState *node, const Task *task)
{
    DemandSum *sum = &node->sums[task->is_background];
    return (Candidate){cluster,
                       node,
                       task,
                       sum,
                       constraints_threshold(cluster, node, task->limits),
                       fmax(0, node->others + sum->foreign - task->limits->leave_cpus),
                       sum->mean - sum->foreign};
}

Verdict constraints_check(const Cluster *cluster, NodeState *node, const Task *task)
{
    Candidate candidate = candidate_of(cluster, node, task);
    Verdict verdict = first_hold(limit_constraints, &candidate);
    /* However busy others keep the node, one task runs, unless it was asked to give way. Tasks that
     * idle now do not leave it empty if they are expected to rise. */
    double ahead = candidate.sum->highest + (task->is_background ? candidate.others : 0);
    if (verdict.hold || ahead < constraints_negligible_cores(node))
        return verdict;
    return first_hold(cpu_constraints, &candidate);
}

bool hold_earns_reservation(Hold hold)
{
    return hold >= HOLD_RESOURCE && hold <= HOLD_CONTENTION;
}

double constraints_risk(const Cluster *cluster, NodeState *node, const Task *task)
{
    Candidate candidate = candidate_of(cluster, node, task);
    return risk_up_to(&candidate, 1);
}

double constraints_spare_cores(const Cluster *cluster, NodeState *node, const Task *task)
{
    Candidate candidate = candidate_of(cluster, node, task);
    double capacity = candidate.threshold.cores;
    double fits = -2 * candidate.threshold.range, too_many = candidate.threshold.range;
    for (int i = 0; i < BISECTIONS; i++) {
        double spare = (fits + too_many) / 2;
        candidate.threshold.cores = capacity - spare;
        *(first_hold(cpu_constraints, &candidate).hold ? &too_many : &fits) = spare;
    }
    /* This end lets tasks that fill the node exactly still fit. */
    return too_many;
}
