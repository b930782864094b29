#include "drivers/replay/placing.h"

#include <math.h>

#include "base/order.h"
#include "core/energy/power.h"
#include "core/runtime/predictor.h"
#include "drivers/replay/host.h"

#define ROUNDING 1e-9

/* A task, from when it is first in line. */
typedef struct {
    Guest guest; /* first, so that its host owns it */
    Lodger lodger;
    size_t started;
    JobRequest ask;
    void *ticket; /* the run-time predictor's */
} Stay;

typedef struct {
    const PlacingSetup *setup;
    const Placer *placer;
    Placing *placings;
    Fleet *fleet;
    SimulatedHost *hosts;
    const TraceTask **order; /* by arrival */
    size_t arrived;
    size_t started;
    size_t ended;
    size_t step;
    Stay *next;
    void *run_times; /* the predictor; NULL without deadlines */
    GPtrArray *residents;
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

static Lodger lodger_of(const Trace *trace, const TraceTask *task)
{
    return (Lodger){trace->request[task->first],
                    fmax(0, first_value(trace, task, TRACE_MEMORY_REQUEST)), NAN, NAN,
                    .track = NULL};
}

const TraceTask *placing_misfit(const PlacingSetup *setup)
{
    const Trace *trace = setup->trace;
    for (const TraceTask *task = trace->tasks; task < trace->tasks + trace->task_count; task++) {
        Lodger lodger = lodger_of(trace, task);
        size_t node = 0;
        while (node < setup->node_count &&
               !berth_could_hold(&(Berth){.node = &setup->nodes[node]}, &lodger))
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

static void forecast(const Simulation *run, Stay *stay)
{
    Resident *task = &stay->guest.resident;
    ModelForecast model_forecast;
    usage_learner_forecast(run->setup->usage_learner,
                           policy_follow(run->setup->usage_learner, task), &model_forecast);
    model_forecast_for_admission(&model_forecast, stay->lodger.cores);
    stay->lodger.track = followed_track(task->own);
}

static Stay *stay_new(const Simulation *run, const TraceTask *task)
{
    const Trace *trace = run->setup->trace;
    g_autofree Guest *guest = guest_new(trace, task);
    Stay *stay = g_new(Stay, 1);
    *stay = (Stay){*guest, .lodger = lodger_of(trace, task)};
    if (run->run_times) {
        stay->ask = (JobRequest){task->name,
                                 {task->name, task->name, task->name, task->name},
                                 0,
                                 task->name,
                                 time_at(run, run->step),
                                 NAN,
                                 (float)stay->lodger.request,
                                 0,
                                 false};
        Prediction prediction = predictor_brim.predict(run->run_times, &stay->ask);
        stay->ticket = prediction.handle;
        stay->lodger.seconds = prediction.range.seconds;
    }
    return stay;
}

static void start_tasks(Simulation *run)
{
    const Trace *trace = run->setup->trace;
    double now = time_at(run, run->step);
    while (run->arrived < trace->task_count && arrival_of(trace, run->order[run->arrived]) <= now)
        run->arrived++;
    while (run->started < run->arrived) {
        const TraceTask *task = run->order[run->started];
        Stay *stay = run->next = run->next ? run->next : stay_new(run, task);
        stay->lodger.deadline = deadline_of(run->setup, task) - now;
        if (run->placer->forecasts)
            forecast(run, stay);
        size_t node =
            placer_place(run->placer, run->fleet, &stay->lodger, run->arrived - run->started - 1);
        if (node == NO_NODE)
            return;
        if (run->run_times)
            predictor_brim.start(run->run_times, stay->ticket, &stay->ask, now);
        if (run->placings)
            run->placings[task - trace->tasks] = (Placing){run->step, node};
        stay->started = run->step;
        run->score.mean_wait += now - arrival_of(trace, task);
        g_ptr_array_add(run->hosts[node].guests, g_steal_pointer(&run->next));
        run->started++;
    }
}

static void note_end(Simulation *run, const Stay *stay, const Node *node)
{
    const Trace *trace = run->setup->trace;
    double now = time_at(run, run->step + 1), deadline = deadline_of(run->setup, stay->guest.task);
    run->ended++;
    run->score.mean_seconds += now - arrival_of(trace, stay->guest.task);
    run->deadlines += !isnan(deadline);
    run->score.late += now > deadline + ROUNDING;
    if (run->run_times)
        predictor_brim.learn(run->run_times, stay->ticket,
                             &(FinishedJob){stay->ask, now,
                                            (now - time_at(run, stay->started)) * node->speed, 0,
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
    if (host->guests->len || run->setup->rules.stays_on)
        time_series_add(&run->score.watts, run->step, watts);
    if (!host->guests->len)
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
    if (run->placer->forecasts)
        fleet_observe(run->fleet, place, fmin(demand, node->cores));
    for (guint i = 0; i < host->guests->len; i++) {
        Stay *stay = host->guests->pdata[i];
        g_ptr_array_add(run->residents, stay);
        if (stay->guest.resident.has_ended)
            note_end(run, stay, node);
    }
}

static void run_step(Simulation *run)
{
    size_t nodes = run->setup->node_count;
    fleet_empty(run->fleet);
    for (size_t node = 0; node < nodes; node++) {
        for (guint i = 0; i < run->hosts[node].guests->len; i++) {
            Stay *stay = run->hosts[node].guests->pdata[i];
            if (run->placer->forecasts)
                forecast(run, stay);
            fleet_lodge(run->fleet, node, &stay->lodger);
        }
    }
    start_tasks(run);
    g_ptr_array_set_size(run->residents, 0);
    for (size_t node = 0; node < nodes; node++)
        run_node(run, node);
    if (run->placer->forecasts)
        policy_observe(run->setup->usage_learner,
                       (Residents){(Resident *const *)run->residents->pdata, run->residents->len});
    for (size_t node = 0; node < nodes; node++)
        host_drop_ended(&run->hosts[node]);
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
    g_autoptr(Fleet) fleet = fleet_new(setup->nodes, setup->node_count, setup->rules);
    g_autofree SimulatedHost *hosts = g_new(SimulatedHost, setup->node_count);
    g_autofree const TraceTask **order = g_new(const TraceTask *, trace->task_count);
    g_autofree bool *is_used = g_new0(bool, setup->node_count);
    g_autoptr(GPtrArray) residents = g_ptr_array_new();
    for (size_t i = 0; i < setup->node_count; i++) {
        hosts[i] = host_new(trace, setup->series, setup->nodes[i].cores);
        hosts[i].speed = setup->nodes[i].speed;
    }
    for (size_t i = 0; i < trace->task_count; i++)
        order[i] = &trace->tasks[i];
    g_qsort_with_data(order, (int)trace->task_count, sizeof *order, by_arrival, (void *)trace);
    g_autoptr(RunCounter) overloads = run_counter_new(setup->node_count, setup->rules.risk);
    Simulation run = {setup,
                      placer,
                      placings,
                      fleet,
                      hosts,
                      order,
                      .residents = residents,
                      .is_used = is_used,
                      .overloads = overloads};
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
