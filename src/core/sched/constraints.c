#include "core/sched/constraints.h"

#include "core/sched/concurrency.h"

/* The share of time stalled on memory at which nothing more starts. It is a judgement: a machine
 * with room shows next to none. */
#define HIGH_MEMORY_PRESSURE 0.1
/* Of a core, for each of a node's first two. It is the default margin of overload. */
#define NEGLIGIBLE_SHARE 0.05
/* Tasks that work in short bursts queue for a core even when their mean demand fits. While that
 * slows them by more than the first share, more tasks than cores get only the second share of the
 * node. Both were chosen on jobs that use a quarter of a core. */
#define TOLERATED_DELAY 0.15
#define RELAXED_LOAD 0.95
/* Where tasks can be paused, an overload ends after one step, and not after a run of about this
 * many, as on the surf traces. So one may begin that much more often. */
#define OVERLOAD_RUN 10
/* Up to one task a core starts until they demand this many times the cores. Threads and the stages
 * of a pipeline seldom all work at once, so such tasks fill each other's gaps. It is a judgement:
 * pipelines and encoders on two cores measure up to twice what they use alone. */
#define SATURATION 2.0
/* Beside other work, a task may fill idle cores if there are so many. Less is noise. */
#define LEAST_IDLE_CORES 0.1
/* A core idles for some tenths of a millisecond between two tasks. Where tasks take less than so
 * many seconds, this many a core fill those gaps. Both were chosen on the empty jobs of
 * bench/programs. */
#define BRIEF_SECONDS 0.005
#define BRIEF_TASKS_A_CORE 3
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
    return (Verdict){value > limit ? hold : HOLD_NONE, .value = value, .limit = limit};
}

static Verdict max_tasks(const Candidate *candidate)
{
    const Task *task = candidate->task;
    if (!task->owner || !(task->limits->max_tasks > 0))
        return (Verdict){0};
    int tasks = task->owner->tasks[0] + (task->is_background ? task->owner->tasks[1] : 0);
    return (Verdict){tasks >= task->limits->max_tasks ? HOLD_CEILING : HOLD_NONE, .value = tasks,
                     .limit = task->limits->max_tasks};
}

static Verdict start_delay(const Candidate *candidate)
{
    const Task *task = candidate->task;
    if (!task->owner || task->owner->last_start == 0)
        return (Verdict){0};
    double since = candidate->cluster->similar.now - task->owner->last_start;
    double left = task->limits->delay - since;
    return task->limits->delay > 0 && left > 0
               ? (Verdict){HOLD_DELAY, since, task->limits->delay, .seconds = left}
               : (Verdict){0};
}

static Verdict allocation_terms(const Candidate *candidate)
{
    const AllocationTerms *terms = candidate->node->terms;
    return terms ? terms_check(terms, candidate->task, candidate->cluster->similar.now)
                 : (Verdict){0};
}

static int paused_for_memory(const NodeState *node)
{
    int count = 0;
    for (guint i = 0; node->paused && i < node->tasks->len; i++)
        count += ((const Task *)node->tasks->pdata[i])->paused_for == HOLD_RESOURCE;
    return count;
}

static Verdict paused_tasks(const Candidate *candidate)
{
    const NodeState *node = candidate->node;
    if (candidate->task->limits->is_exact)
        return hold_above(HOLD_PAUSED, paused_for_memory(node), 0);
    if (!candidate->cluster->params.fills_slots || node_has_slot(node, candidate->task))
        return (Verdict){0};
    return hold_above(HOLD_PAUSED, MAX(node->paused, node->has_resumed), 0);
}

static Verdict like_tasks(const Candidate *candidate)
{
    if (!candidate->cluster->params.slowdown_stats)
        return (Verdict){0};
    ConcurrencyLimit limit = concurrency_of(candidate->cluster, candidate->node, candidate->task);
    return concurrency_check(&limit);
}

/* What the sum of the peaks stays within at the risk, as a normal variable. */
static double likely_memory(const MemoryNeed *sum, const MemoryNeed *more, double risk)
{
    double deviation = sqrt(fmax(0, sum->variance + more->variance));
    return fmin(sum->top + more->top, sum->mean + more->mean + sqrt(-2 * log(risk)) * deviation);
}

/* Within one task a core, memory holds a task only if it is likely to run out. Any more must fit at
 * their bounds, and leave a task's share free, so that one can finish while the others pause. */
static Verdict memory_in(const Candidate *candidate, const Pool *pool)
{
    const Task *task = candidate->task;
    const NodeState *node = candidate->node;
    double room = pool_room(pool, task->limits, RESOURCE_MEMORY);
    Verdict verdict = {HOLD_RESOURCE, task->needs[RESOURCE_MEMORY],
                       .limit = room - pool->used[RESOURCE_MEMORY]};
    if (candidate->cluster->params.fills_slots) {
        double risk = task->limits->risk;
        double spare = room - likely_memory(&pool->memory, &(MemoryNeed){0}, risk);
        double share = room / fmax(2, node_slots(node));
        if (node_has_slot(node, task)) {
            verdict.value = likely_memory(&pool->memory, &task->memory, risk) - (room - spare);
            verdict.limit = spare;
        } else if (isnan(task->stated_memory) && verdict.value <= verdict.limit) {
            verdict.value = share;
            verdict.limit = spare;
        }
    }
    verdict.hold = verdict.value > verdict.limit ? HOLD_RESOURCE : HOLD_NONE;
    return verdict;
}

/* Memory and processes are only estimates, so a task that would be alone in a pool may try. */
static Verdict resources(const Candidate *candidate)
{
    const Task *task = candidate->task;
    for (size_t resource = 0; resource < RESOURCES; resource++) {
        for (size_t i = 0; i <= TASK_POOLS && task->needs[resource] > 0; i++) {
            const Pool *pool = i < TASK_POOLS ? task->pools[i] : &candidate->node->pool;
            if (!pool || (!pool->tasks && resource >= RESOURCE_KINDS) ||
                (resource == RESOURCE_MEMORY && isinf(pool->capacity[resource])))
                continue;
            double spare = pool_room(pool, task->limits, resource) - pool->used[resource];
            Verdict verdict = resource == RESOURCE_MEMORY
                                  ? memory_in(candidate, pool)
                                  : hold_above(HOLD_RESOURCE, task->needs[resource], spare);
            if (verdict.hold)
                return (Verdict){HOLD_RESOURCE, verdict.value, fmax(verdict.limit, 0),
                                 .subject = (int64_t)resource};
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

static Constraint *const limit_constraints[] = {allocation_terms, max_tasks,  start_delay,
                                                paused_tasks,     like_tasks, resources,
                                                memory_pressure,  NULL};
/* All that may keep an exact number of tasks from running. */
static Constraint *const exact_constraints[] = {
    allocation_terms, max_tasks, start_delay, paused_tasks, resources, memory_pressure, NULL};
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

static bool is_alone(const NodeState *node, const Task *task)
{
    return !(node_other_work(node) > 0) &&
           (!task->owner || task->owner->tasks[0] >= node->sums[0].own);
}

static bool may_fill(const Task *task)
{
    return !task->is_background && !(task->limits->leave_cpus > 0);
}

double constraints_filled_tasks(const NodeState *node, const Task *task)
{
    if (task->limits->is_exact)
        return task->limits->max_tasks;
    if (!may_fill(task) || !is_alone(node, task))
        return 0;
    return fmin(floor(node_slots(node) / task_slots(task)),
                ceil(SATURATION * node->cores / task->demand.mean));
}

/* Only a wide task waits for that. The last of a batch do not, or they would run on an empty node.
 */
static bool is_saturated(const Candidate *candidate, double cores)
{
    const Task *task = candidate->task;
    double demand = task->demand.mean, enough = SATURATION * cores;
    bool is_last = demand < cores && candidate->busy + (double)task->backlog * demand < 2 * enough;
    return demand > 1 + task->limits->margin && candidate->busy > enough - NODE_ROUNDING &&
           !is_last;
}

/* Whether a task that the risk would keep out may use cores that would else stay idle. It gives way
 * if there is anyone else's work to protect. */
static Verdict fill(const Candidate *candidate, Verdict held)
{
    const NodeState *node = candidate->node;
    const Task *task = candidate->task;
    if (!candidate->cluster->params.fills_slots || held.hold == HOLD_RIVAL || !may_fill(task))
        return held;
    if (!node_has_slot(node, task))
        return task->length < BRIEF_SECONDS && !task->usage.is_stated && is_alone(node, task) &&
                       isnan(task->time_limit) &&
                       candidate->sum->slots < BRIEF_TASKS_A_CORE * node_slots(node)
                   ? (Verdict){.gives_way = true}
                   : held;
    double cores = node_cores(node, task->limits);
    if (is_alone(node, task))
        return is_saturated(candidate, cores) ? held : (Verdict){0};
    double idle = fmax(cores - candidate->busy - candidate->others, node->idle);
    bool has_room = idle >= LEAST_IDLE_CORES || task->limits->is_build_step;
    /* Giving way must not take a task past its time limit. */
    return has_room && isnan(task->time_limit) ? (Verdict){.gives_way = true} : held;
}

/* Whether the verdict only says that too little is known for a bet. Full cores are a better reason.
 */
static bool is_caution(const NodeState *node, const Task *task, Verdict verdict)
{
    return verdict.hold == HOLD_RAMP ||
           (verdict.hold == HOLD_RESOURCE && verdict.subject == RESOURCE_MEMORY &&
            !task->memory.is_known && !node_has_slot(node, task));
}

Verdict constraints_check(const Cluster *cluster, NodeState *node, const Task *task)
{
    Candidate candidate = candidate_of(cluster, node, task);
    if (task->limits->is_exact)
        return first_hold(exact_constraints, &candidate);
    Verdict verdict = first_hold(limit_constraints, &candidate);
    /* However busy others keep the node, one task runs, unless it was asked to give way. Tasks that
     * idle now do not leave it empty if they are expected to rise. */
    double ahead = candidate.sum->highest + (task->is_background ? candidate.others : 0);
    if ((verdict.hold && !is_caution(node, task, verdict)) ||
        ahead < constraints_negligible_cores(node))
        return verdict;
    Verdict cpu = first_hold(cpu_constraints, &candidate);
    cpu = cpu.hold ? fill(&candidate, cpu) : cpu;
    return cpu.hold || !verdict.hold ? cpu : verdict;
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
