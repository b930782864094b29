#include "core/sched/scheduler.h"

#include "core/sched/choice.h"
#include "core/sched/constraints.h"
#include "core/sched/estimate.h"
#include "core/sched/pausing.h"
#include "core/sched/recovery.h"

/* Tasks are sampled, and their forecasts renewed, so many times in a step. */
#define SAMPLES_A_STEP 4
/* Seconds. A job of which nothing is known is sampled after the first, and any after the second. It
 * is a judgement: memory can fill in a few seconds. */
#define SHORTEST_SAMPLE 0.25
#define LONGEST_SAMPLE 2.0
/* Seconds for which a waiting task's estimate holds. A burst of starts then costs one for each. */
#define ESTIMATE_SECONDS 0.05
/* Errors under this share of the node count as hits. Very sure forecasts would otherwise turn
 * every rounding into a near miss. */
#define TOLERANCE 0.005
/* The weight of the latest step in the tasks' queueing delay, so that about four steps count. */
#define DELAY_SMOOTHING 0.25

struct Scheduler {
    Cluster cluster;
    GArray *releases; /* empty unless it backfills */
    GQueue stale;     /* running tasks whose estimates are due */
    GArray *changes;  /* Actions that are due on started tasks */
    double step;
    int64_t reserved_for; /* the task that last held the reservation */
    int background_tasks;
    int restrained_tasks; /* that are paused or give way */
    bool has_samples;     /* since the last refresh */
    bool may_pause;       /* or resume, after what has happened since then */
};

Scheduler *scheduler_new(const SchedulerParams *params)
{
    Scheduler *scheduler = g_new(Scheduler, 1);
    *scheduler = (Scheduler){{*params, g_ptr_array_new_with_free_func((GDestroyNotify)node_destroy),
                              similar_new(), G_MAXUINT},
                             releases_new(),
                             .changes = g_array_new(false, false, sizeof(Action)),
                             .step = params->step > 0 ? params->step : forecast_step(0)};
    if (params->learns)
        forecaster_keep_up(params->forecaster);
    return scheduler;
}

void scheduler_destroy(Scheduler *scheduler)
{
    if (!scheduler)
        return;
    g_ptr_array_unref(scheduler->cluster.nodes);
    similar_clear(&scheduler->cluster.similar);
    g_array_unref(scheduler->releases);
    g_array_unref(scheduler->changes);
    g_free(scheduler);
}

const Cluster *scheduler_cluster(const Scheduler *scheduler)
{
    return &scheduler->cluster;
}

double scheduler_step(const Scheduler *scheduler)
{
    return scheduler->step;
}

double scheduler_sample_period(const Scheduler *scheduler)
{
    if (scheduler->cluster.params.step > 0)
        return scheduler->step;
    for (guint i = 0; i < scheduler->cluster.nodes->len; i++) {
        const GPtrArray *tasks = ((const NodeState *)scheduler->cluster.nodes->pdata[i])->tasks;
        guint place = tasks->len;
        while (place && ((const Task *)tasks->pdata[place - 1])->is_foreign)
            place--;
        const Task *youngest = place ? tasks->pdata[place - 1] : NULL;
        if (youngest && youngest->state == TASK_RUNNING && !youngest->forecast.is_whole_life &&
            !empirical_is_measured(youngest->run))
            return SHORTEST_SAMPLE;
    }
    return CLAMP(scheduler->step / SAMPLES_A_STEP, SHORTEST_SAMPLE, LONGEST_SAMPLE);
}

NodeState *scheduler_add_node(Scheduler *scheduler, NodeState *node)
{
    GPtrArray *nodes = scheduler->cluster.nodes;
    for (guint i = 0; node->cpus && i < nodes->len; i++)
        node_meet(node, nodes->pdata[i]);
    node->index = nodes->len;
    g_ptr_array_add(nodes, node);
    return node;
}

void scheduler_remove_node(Scheduler *scheduler, NodeState *node)
{
    GPtrArray *nodes = scheduler->cluster.nodes;
    ((NodeState *)nodes->pdata[nodes->len - 1])->index = node->index;
    g_ptr_array_remove_index_fast(nodes, node->index);
    if (!nodes->len && !(scheduler->cluster.params.step > 0))
        scheduler->step = forecast_step(0);
}

/* Adds a task to every sum but those of the CPU (1), or takes it out (-1). Whatever changes a
 * started task does so between the two. */
static void count(Scheduler *scheduler, const Task *task, int sign)
{
    if (scheduler->cluster.params.backfills && sign > 0)
        releases_add(scheduler->releases, (Release){task->expected_end, (int64_t)task->id, task});
    else if (scheduler->cluster.params.backfills)
        releases_remove(scheduler->releases, task->id, task->expected_end);
    if (task->is_foreign)
        return;
    for (size_t i = 0; i <= TASK_POOLS; i++) {
        Pool *pool = i < TASK_POOLS ? task->pools[i] : &task->node->pool;
        if (pool)
            pool_count(pool, task, sign);
    }
    task->node->paused += task->state == TASK_PAUSED && !task->is_background ? sign : 0;
    task->node->guarded += task->limits->is_build_step ? sign : 0;
    scheduler->restrained_tasks += task->state == TASK_PAUSED || task->gives_way ? sign : 0;
    task->node->requested += task->state == TASK_RUNNING ? sign * task_request(task) : 0;
    scheduler->background_tasks += task->is_background ? sign : 0;
    if (task->run && task->state == TASK_RUNNING)
        similar_count(&scheduler->cluster.similar, task, sign);
    if (task->owner && task->state != TASK_SUSPENDED) {
        task->owner->cores += task->is_background ? 0 : sign * task->demand.mean;
        task->owner->tasks[task->is_background] += sign;
    } else if (task->owner && task->delegates && !task->limits->is_build_step) {
        /* It keeps its place, or a queue of builds would all start at once. A build's own steps
         * may have the same owner as those inside them, which would then wait for ever. */
        task->owner->cores += task->is_background ? 0 : sign * task_slots(task);
        task->owner->tasks[task->is_background] += sign;
    }
}

static void drop_changes(Scheduler *scheduler, const Task *task)
{
    for (guint i = scheduler->changes->len; i-- > 0;)
        if (g_array_index(scheduler->changes, Action, i).task == task)
            g_array_remove_index(scheduler->changes, i);
    /* What it leaves may let another resume. */
    scheduler->may_pause |= scheduler->cluster.params.fills_slots && scheduler->restrained_tasks;
}

static void mark_stale(Scheduler *scheduler, Task *task)
{
    if (task->stale_link.data)
        return;
    task->stale_link.data = task;
    g_queue_push_tail_link(&scheduler->stale, &task->stale_link);
}

static void count_company(Scheduler *scheduler, Task *task, double seconds)
{
    for (MatchLevel level = MATCH_SHAPE; task->run && level < MATCH_LEVELS; level++) {
        const int *running = similar_group(&scheduler->cluster.similar, task, level)->running;
        /* Jobs that start or end together see only some of each other at those moments. */
        task->company_seconds[level] +=
            seconds * fmax(running[0] + running[1], task->company[level]);
        task->company[level] = running[0] + running[1];
    }
}

void scheduler_estimate(Scheduler *scheduler, double now, Task *task)
{
    if (now <= task->estimated_at + ESTIMATE_SECONDS)
        return;
    estimate_task(&scheduler->cluster, task, scheduler->step);
    task->estimated_at = now;
}

void scheduler_start(Scheduler *scheduler, double now, Task *task, NodeState *node)
{
    if (isinf(task->estimated_at))
        scheduler_estimate(scheduler, now, task);
    scheduler->cluster.similar.now = now;
    node->idle = task->is_foreign ? node->idle : 0;
    task->gives_way = task->verdict.gives_way;
    task->started_at = now;
    task->node = node;
    task->usage.window.lag = node->spec ? fmax(0, 1 - node->spec->speed) : 0;
    task->state = TASK_RUNNING;
    task->estimated_at = task->age;
    task->expected_end = now + task->seconds;
    if (task->owner)
        task->owner->last_start = now;
    if (task->run)
        similar_add(&scheduler->cluster.similar, task);
    g_ptr_array_add(node->tasks, task);
    count(scheduler, task, 1);
    node_count(task, 1);
    count_company(scheduler, task, 0);
    scheduler->cluster.latest_node = node->index;
}

static void set_state(Scheduler *scheduler, Task *task, TaskState state)
{
    if ((state == TASK_SUSPENDED) != (task->state == TASK_SUSPENDED))
        node_count(task, state == TASK_SUSPENDED ? -1 : 1);
    count(scheduler, task, -1);
    task->state = state;
    /* A paused task keeps its end. With none, tasks could pass for ever, and keep it paused. */
    if (state == TASK_SUSPENDED) {
        task->expected_end = INFINITY;
        task->passed = 0;
    }
    count(scheduler, task, 1);
    if (state == TASK_RUNNING && task->run)
        mark_stale(scheduler, task);
}

void scheduler_suspend(Scheduler *scheduler, Task *task, bool is_suspended)
{
    if (is_suspended == (task->state == TASK_SUSPENDED))
        return;
    drop_changes(scheduler, task);
    set_state(scheduler, task, is_suspended ? TASK_SUSPENDED : TASK_RUNNING);
}

void scheduler_block(Scheduler *scheduler, Task *task, bool is_blocked)
{
    count(scheduler, task, -1);
    task->is_blocked = is_blocked;
    count(scheduler, task, 1);
}

void scheduler_delegate(Scheduler *scheduler, Task *task, bool delegates)
{
    count(scheduler, task, -1);
    task->delegates = delegates;
    count(scheduler, task, 1);
    mark_stale(scheduler, task);
}

void scheduler_remove(Scheduler *scheduler, Task *task)
{
    if (task->state != TASK_SUSPENDED)
        node_count(task, -1);
    count(scheduler, task, -1);
    if (task->run)
        similar_remove(&scheduler->cluster.similar, task);
    if (task->stale_link.data)
        g_queue_unlink(&scheduler->stale, &task->stale_link);
    task->stale_link.data = NULL;
    drop_changes(scheduler, task);
    g_ptr_array_remove(task->node->tasks, task);
    task->state = TASK_WAITING;
    task->estimated_at = -INFINITY;
}

RampSample scheduler_ramp_sample(Scheduler *scheduler, double now, const Task *task)
{
    scheduler->cluster.similar.now = now;
    RampSample sample = similar_end(&scheduler->cluster.similar, task);
    sample.slots = node_slots(task->node);
    return sample;
}

void scheduler_end(Scheduler *scheduler, Task *task)
{
    scheduler_remove(scheduler, task);
    if (scheduler->cluster.params.learns)
        forecaster_end(scheduler->cluster.params.forecaster, &task->usage);
}

/* A young task changes fast, so its estimate is also due whenever its age has doubled. */
static bool is_due(const Scheduler *scheduler, const Task *task, double cores)
{
    double since = task->age - task->estimated_at + NODE_ROUNDING;
    return since >= fmin(scheduler->step / SAMPLES_A_STEP, task->estimated_at) ||
           cores > task->forecast.cores[0].quota + IDLE_CORES ||
           (task->run && task->run->tasks > task->needs[RESOURCE_PROCESSES]);
}

void scheduler_observe_task(Scheduler *scheduler, Task *task, TaskSample sample)
{
    const SchedulerParams *params = &scheduler->cluster.params;
    double step_cores =
        usage_window_fill(&task->usage.window, sample.unqueued, sample.cores, scheduler->step);
    if (!isnan(step_cores) && params->learns)
        forecaster_observe(params->forecaster, &task->usage, step_cores, sample.series);
    task->age += sample.seconds;
    /* A task that got no CPU shows nothing of what it wants. */
    if (sample.unqueued > 0)
        task->latest_cores +=
            (sample.cores - task->latest_cores) * fmin(1, sample.seconds / SHORTEST_SAMPLE);
    count_company(scheduler, task, sample.seconds);
    if (!task->is_background && !task->gives_way && task->state == TASK_RUNNING) {
        task->node->step.wall += sample.seconds;
        task->node->step.unqueued += sample.unqueued;
        task->node->step.error += sample.seconds * (sample.cores - task->demand.mean);
    }
    if (params->forecaster && sample.seconds > 0 && is_due(scheduler, task, sample.cores))
        mark_stale(scheduler, task);
}

void scheduler_observe_memory(Scheduler *scheduler, Task *task, double bytes)
{
    scheduler->may_pause |= recovery_observe_memory(task, bytes);
    if (bytes > task->memory.top)
        mark_stale(scheduler, task);
}

static const Limits *youngest_limits(const NodeState *node)
{
    for (guint i = node->tasks->len; i-- > 0;) {
        const Task *task = node->tasks->pdata[i];
        if (task->state == TASK_RUNNING && !task->is_background && !task->is_foreign &&
            !task->limits->is_exact)
            return task->limits;
    }
    return NULL;
}

/* Sets what was forecast for the step against what came of it. */
static void calibrate(const Cluster *cluster, NodeState *node, const StepResult *step)
{
    DemandSum *sum = &node->sums[0];
    const Limits *limits = step->limits;
    Threshold threshold = constraints_threshold(cluster, node, limits);
    /* One task runs whatever the risk, so its overload says nothing about the forecasts. */
    bool is_bet = sum->own > 1 && !step->is_plain && sum->most > threshold.cores + NODE_ROUNDING;
    threshold.cores = sum->mean + node->step.error / node->step.seconds -
                      fmax(limits->margin, TOLERANCE) * node->cores;
    risk_controller_observe(cluster->params.controller, sum->own > 1 && step->is_overloaded,
                            is_bet ? demand_sum_above(sum, NULL, 0, threshold) : 1, limits->risk,
                            cluster->nodes->len);
}

bool scheduler_observe(Scheduler *scheduler, NodeState *node, double seconds, double demand,
                       StepResult *result)
{
    const SchedulerParams *params = &scheduler->cluster.params;
    scheduler->has_samples = true;
    /* A step does not grow once it has begun, or it could keep ahead of the ages of the tasks. */
    node->step.length =
        node->step.seconds > 0 ? fmin(node->step.length, scheduler->step) : scheduler->step;
    node->step.seconds += seconds;
    node->step.demand += seconds * demand;
    node->step.is_bet |= !params->fills_slots || node_other_work(node) > 0 ||
                         node->sums[0].slots > node_slots(node) + NODE_ROUNDING;
    node->has_resumed = false;
    recovery_observe(node, demand);
    if (node->step.seconds < node->step.length * (1 - NODE_ROUNDING))
        return false;
    StepResult step = {youngest_limits(node), node->step.demand / node->step.seconds, false,
                       !node->step.is_bet};
    step.is_overloaded = step.limits && !step.is_plain &&
                         is_overload(step.demand, node->cores, step.limits->margin,
                                     params->sees_demand, node->requested);
    node->is_full = step.is_overloaded && !params->sees_demand;
    if (step.limits && params->forecaster)
        calibrate(&scheduler->cluster, node, &step);
    /* A paused task has no samples, but the forecaster may have learned more of its like. */
    for (guint i = 0; params->forecaster && i < node->tasks->len; i++)
        if (((const Task *)node->tasks->pdata[i])->state == TASK_PAUSED)
            mark_stale(scheduler, node->tasks->pdata[i]);
    double stretch = node->step.wall / node->step.unqueued;
    if (isfinite(stretch))
        node->delay += DELAY_SMOOTHING * (fmin(stretch - 1, 1) - node->delay);
    memset(&node->step, 0, sizeof node->step);
    if (result)
        *result = step;
    return true;
}

/* The geometric mean of the tasks' lengths, so that one short task does not set the pace of all. */
static double choose_step(const Cluster *cluster)
{
    double logs = 0, tasks = 0;
    for (guint i = 0; i < cluster->nodes->len; i++) {
        const GPtrArray *own = ((const NodeState *)cluster->nodes->pdata[i])->tasks;
        for (guint place = 0; place < own->len; place++) {
            const Task *task = own->pdata[place];
            if (task->is_foreign || task->state == TASK_SUSPENDED)
                continue;
            logs += log(forecast_step(fmax(task->length, task->age)));
            tasks++;
        }
    }
    return tasks > 0 ? exp(logs / tasks) : forecast_step(0);
}

static void renew(Scheduler *scheduler, double now, Task *task)
{
    Demand before = task->demand;
    count(scheduler, task, -1);
    estimate_task(&scheduler->cluster, task, scheduler->step);
    task->estimated_at = task->age;
    /* A task that passed the reservation must not push it back by running late, or a stream of
     * such tasks would starve it. */
    bool has_promised = task->passed && task->passed == scheduler->reserved_for;
    if (task->state == TASK_RUNNING && !has_promised)
        task->expected_end = now + task->seconds;
    count(scheduler, task, 1);
    if (task->state != TASK_SUSPENDED)
        node_recount(task, &before);
}

void scheduler_refresh(Scheduler *scheduler, double now)
{
    const Cluster *cluster = &scheduler->cluster;
    scheduler->cluster.similar.now = now;
    if (scheduler->has_samples && cluster->params.learns)
        forecaster_keep_up(cluster->params.forecaster);
    if (scheduler->has_samples && !(cluster->params.step > 0))
        scheduler->step = choose_step(cluster);
    scheduler->may_pause |= scheduler->has_samples;
    scheduler->has_samples = false;
    for (GList *link; (link = g_queue_pop_head_link(&scheduler->stale)); link->data = NULL)
        renew(scheduler, now, link->data);
}

static Action choose(Scheduler *scheduler, double now, Tasks waiting, bool judges_all)
{
    g_autofree Task **order = choice_order(waiting);
    Choice choice = {&scheduler->cluster, scheduler->releases, .now = now};
    Action action = {0};
    for (size_t i = 0; i < waiting.count && (judges_all || !action.kind); i++) {
        Task *task = order[i];
        scheduler_estimate(scheduler, now, task);
        NodeState *node = choice_judge(&choice, task);
        if (node && !action.kind)
            action = (Action){ACTION_START, task, node, 0};
        double seconds = task->verdict.seconds;
        if (!action.kind && seconds > 0)
            action.seconds = action.seconds > 0 ? fmin(action.seconds, seconds) : seconds;
        if (!node && !scheduler->cluster.params.backfills)
            break;
    }
    scheduler->reserved_for = choice.first_held ? choice.first_held->id : scheduler->reserved_for;
    return action;
}

static void review(Scheduler *scheduler, double now)
{
    const Cluster *cluster = &scheduler->cluster;
    for (guint i = 0; i < cluster->nodes->len; i++) {
        NodeState *node = cluster->nodes->pdata[i];
        if (cluster->params.fills_slots && (scheduler->restrained_tasks || node_is_guarded(node)))
            recovery_review(cluster, node, now, scheduler->changes);
        if (cluster->params.pauses || scheduler->background_tasks)
            pausing_review(cluster, node, now, scheduler->changes);
    }
}

Action scheduler_decide(Scheduler *scheduler, double now, Tasks waiting)
{
    scheduler_refresh(scheduler, now);
    GArray *changes = scheduler->changes;
    if (scheduler->may_pause && !changes->len) {
        review(scheduler, now);
        scheduler->may_pause = false;
    }
    if (!changes->len)
        return choose(scheduler, now, waiting, false);
    Action action = g_array_index(changes, Action, changes->len - 1);
    Task *task = action.task;
    g_array_set_size(changes, changes->len - 1);
    if (action.kind == ACTION_WEIGH) {
        count(scheduler, task, -1);
        task->gives_way = !task->gives_way;
        count(scheduler, task, 1);
    } else {
        set_state(scheduler, task, action.kind == ACTION_PAUSE ? TASK_PAUSED : TASK_RUNNING);
        task->paused_at = now;
        task->node->has_resumed |= action.kind == ACTION_RESUME && !task->is_background;
    }
    return action;
}

void scheduler_judge(Scheduler *scheduler, double now, Tasks waiting)
{
    scheduler_refresh(scheduler, now);
    choose(scheduler, now, waiting, true);
}

Verdict scheduler_check(Scheduler *scheduler, double now, NodeState *node, Task *task)
{
    scheduler_refresh(scheduler, now);
    scheduler_estimate(scheduler, now, task);
    return task->verdict = constraints_check(&scheduler->cluster, node, task);
}
