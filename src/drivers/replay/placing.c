#include "drivers/replay/placing.h"

#include <math.h>

#include "base/order.h"
#include "core/energy/power.h"
#include "core/runtime/predictor.h"
#include "drivers/replay/host.h"
#include "drivers/replay/policies.h"

/* A task, from when it is first in line. */
typedef struct {
    SimulatedTask simulated; /* first, so that its host owns it */
    size_t started;
    JobRequest request;
    void *handle; /* the run-time predictor's */
} PlacedTask;

typedef struct {
    const PlacingSetup *setup;
    Placing *placings;
    Scheduler *scheduler;
    Limits limits;
    SimulatedHost *hosts;
    const TraceTask **order; /* by arrival */
    size_t arrived;
    size_t started;
    size_t ended;
    size_t step;
    PlacedTask *next;
    void *run_times; /* the predictor; NULL without deadlines */
    bool *is_used;
    double deadlines;
    double core_steps; /* of busy nodes */
    double busy_steps;
    RunCounter *overloads;
    PlaceScore score;
} Simulation;

static double arrival_of(const Trace *trace, const TraceTask *task)
{
    return trace->time[task->first];
}

static double first_value(const Trace *trace, const TraceTask *task, const char *name)
{
    const float *series = trace_series(trace, name);
    return series ? series[task->first] : NAN;
}

static double deadline_of(const PlacingSetup *setup, const TraceTask *task)
{
    double own = first_value(setup->trace, task, TRACE_DEADLINE);
    return arrival_of(setup->trace, task) + (isnan(own) ? setup->deadline : own);
}

static double memory_of(const Trace *trace, const TraceTask *task)
{
    return fmax(0, first_value(trace, task, TRACE_MEMORY_REQUEST));
}

const TraceTask *placing_misfit(const PlacingSetup *setup)
{
    const Trace *trace = setup->trace;
    for (const TraceTask *task = trace->tasks; task < trace->tasks + trace->task_count; task++) {
        size_t node = 0;
        while (node < setup->node_count &&
               (trace->request[task->first] > setup->nodes[node].cores ||
                memory_of(trace, task) > setup->nodes[node].memory))
            node++;
        if (node == setup->node_count)
            return task;
    }
    return NULL;
}

double placing_work(const PlacingSetup *setup)
{
    const Trace *trace = setup->trace;
    double slowest = 1, narrowest = INFINITY, work = 0;
    for (size_t i = 0; i < setup->node_count; i++) {
        slowest = fmin(slowest, setup->nodes[i].speed);
        narrowest = fmin(narrowest, setup->nodes[i].cores);
    }
    for (size_t row = 0; row < trace->row_count; row++)
        work += fmax(trace->cpu[row] / narrowest, 1);
    return work / slowest + (double)setup->node_count * (trace->end - trace->start) / trace->step;
}

static double time_at(const Simulation *run, size_t step)
{
    return run->setup->trace->start + (double)step * run->setup->trace->step;
}

static PlacedTask *placed_task_new(const Simulation *run, const TraceTask *task)
{
    const Trace *trace = run->setup->trace;
    g_autofree SimulatedTask *simulated = simulated_task_new(trace, task);
    PlacedTask *placed = g_new(PlacedTask, 1);
    *placed = (PlacedTask){.simulated = *simulated};
    Task *own = &placed->simulated.seen.task;
    own->limits = &run->limits;
    own->needs[RESOURCE_MEMORY] = memory_of(trace, task);
    if (run->run_times) {
        placed->request = (JobRequest){task->name,
                                       {task->name, task->name, task->name, task->name},
                                       0,
                                       task->name,
                                       time_at(run, run->step),
                                       NAN,
                                       (float)task_request(own),
                                       0,
                                       false};
        Prediction prediction = predictor_brim.predict(run->run_times, &placed->request);
        placed->handle = prediction.handle;
        own->seconds = fmin(prediction.range.seconds, INFINITY);
    }
    return placed;
}

static void start_tasks(Simulation *run)
{
    const Trace *trace = run->setup->trace;
    double now = time_at(run, run->step);
    while (run->arrived < trace->task_count && arrival_of(trace, run->order[run->arrived]) <= now)
        run->arrived++;
    while (run->started < run->arrived) {
        const TraceTask *task = run->order[run->started];
        PlacedTask *placed = run->next = run->next ? run->next : placed_task_new(run, task);
        Task *own = &placed->simulated.seen.task;
        own->deadline = deadline_of(run->setup, task) - now;
        own->backlog = run->arrived - run->started - 1;
        Action action = scheduler_decide(run->scheduler, (double)run->step, (Tasks){&own, 1});
        if (!action.kind)
            return;
        scheduler_start(run->scheduler, (double)run->step, own, action.node);
        size_t node = action.node->index;
        if (run->run_times)
            predictor_brim.start(run->run_times, placed->handle, &placed->request);
        if (run->placings)
            run->placings[task - trace->tasks] = (Placing){run->step, node};
        placed->started = run->step;
        run->score.mean_wait += now - arrival_of(trace, task);
        g_ptr_array_add(run->hosts[node].tasks, g_steal_pointer(&run->next));
        run->started++;
    }
}

static void note_end(Simulation *run, const PlacedTask *placed, const Node *node)
{
    const Trace *trace = run->setup->trace;
    double now = time_at(run, run->step + 1),
           deadline = deadline_of(run->setup, placed->simulated.traced);
    run->ended++;
    run->score.mean_seconds += now - arrival_of(trace, placed->simulated.traced);
    run->deadlines += !isnan(deadline);
    run->score.late += now > deadline + NODE_ROUNDING;
    if (run->run_times)
        predictor_brim.learn(run->run_times, placed->handle,
                             &(FinishedJob){placed->request, now,
                                            (now - time_at(run, placed->started)) * node->speed, 0,
                                            false});
}

static void run_node(Simulation *run, size_t place)
{
    SimulatedHost *host = &run->hosts[place];
    const Node *node = &run->setup->nodes[place];
    double demand = host_run_step(host);
    double watts = power_at(&node->curve, demand / node->cores);
    double kwh = watts * run->setup->trace->step / JOULES_A_KWH;
    run->score.kwh_always_on += kwh;
    if (host->tasks->len || run->setup->rules.stays_on)
        time_series_add(&run->score.watts, run->step, watts);
    if (!host->tasks->len)
        return;
    time_series_add(&run->score.demand, run->step, demand);
    time_series_add(&run->score.busy_cores, run->step, node->cores);
    run->score.utilization += fmin(demand, node->cores);
    run->core_steps += node->cores;
    run->score.kwh_empty_off += kwh;
    run->score.known_kwh += isnan(kwh) ? 0 : kwh;
    run->busy_steps++;
    if (host_is_overloaded(host, demand))
        run_counter_add(run->overloads, place, run->step);
    run->score.nodes_used += !run->is_used[place];
    run->is_used[place] = true;
    replay_observe(run->scheduler, scheduler_cluster(run->scheduler)->nodes->pdata[place],
                   host_tasks(host));
    for (guint i = 0; i < host->tasks->len; i++) {
        const PlacedTask *placed = host->tasks->pdata[i];
        if (placed->simulated.seen.has_ended)
            note_end(run, placed, node);
    }
    host_drop_ended(host);
}

static void run_step(Simulation *run)
{
    scheduler_refresh(run->scheduler, (double)run->step);
    start_tasks(run);
    for (size_t node = 0; node < run->setup->node_count; node++)
        run_node(run, node);
}

static int by_arrival(const void *a, const void *b, void *trace)
{
    double left = arrival_of(trace, *(const TraceTask *const *)a),
           right = arrival_of(trace, *(const TraceTask *const *)b);
    return compare_numbers(left, right);
}

PlaceScore placing_replay(const PlacingSetup *setup, const Placer *placer, Placing *placings)
{
    const Trace *trace = setup->trace;
    Forecaster forecaster = {.learner = setup->learner};
    RiskController controller = {0};
    SchedulerParams params = replay_params(placer->forecasts ? &forecaster : NULL, &controller, 1);
    params.placer = placer;
    params.placement = setup->rules;
    g_autoptr(Scheduler) scheduler = scheduler_new(&params);
    g_autofree SimulatedHost *hosts = g_new(SimulatedHost, setup->node_count);
    g_autofree const TraceTask **order = g_new(const TraceTask *, trace->task_count);
    g_autofree bool *is_used = g_new0(bool, setup->node_count);
    for (size_t i = 0; i < setup->node_count; i++) {
        hosts[i] = host_new(trace, setup->series, setup->nodes[i].cores);
        scheduler_add_node(scheduler, node_new(setup->nodes[i].cores, &setup->nodes[i], NULL, 0));
        hosts[i].speed = setup->nodes[i].speed;
    }
    for (size_t i = 0; i < trace->task_count; i++)
        order[i] = &trace->tasks[i];
    g_qsort_with_data(order, (int)trace->task_count, sizeof *order, by_arrival, (void *)trace);
    g_autoptr(RunCounter) overloads = run_counter_new(setup->node_count, setup->risk);
    Simulation run = {setup, placings, scheduler,          {.risk = setup->risk},
                      hosts, order,    .is_used = is_used, .overloads = overloads};
    if (!isnan(setup->deadline) || trace_series(trace, TRACE_DEADLINE))
        run.run_times = predictor_brim.create(&(PredictorSetup){.processors = NAN});
    for (; run.ended < trace->task_count; run.step++)
        run_step(&run);
    if (run.run_times)
        predictor_brim.destroy(run.run_times);
    for (size_t i = 0; i < setup->node_count; i++)
        host_clear(&hosts[i]);
    run.score.mean_seconds /= (double)trace->task_count;
    run.score.mean_wait /= (double)trace->task_count;
    run.score.steps = run.step;
    run.score.overloads = run_counter_totals(overloads, run.busy_steps);
    run.score.overload = run.score.overloads.overloaded / run.busy_steps;
    run.score.utilization /= run.core_steps;
    run.score.late = run.deadlines > 0 ? run.score.late / run.deadlines : NAN;
    return run.score;
}

double placing_idle_watts(const PlacingSetup *setup)
{
    double watts = 0;
    for (size_t i = 0; i < setup->node_count; i++)
        watts += power_at(&setup->nodes[i].curve, 0);
    return watts;
}

void placing_extend(const PlacingSetup *setup, PlaceScore *score, size_t steps)
{
    double idle_watts = placing_idle_watts(setup);
    for (; score->steps < steps; score->steps++) {
        score->kwh_always_on += idle_watts * setup->trace->step / JOULES_A_KWH;
        time_series_add(&score->watts, score->steps, setup->rules.stays_on ? idle_watts : 0);
    }
}
