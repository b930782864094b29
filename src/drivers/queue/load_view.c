/* The whole machine's demand in the next steps. It is for showing: admission has its own sums. */

#include <math.h>

#include "core/risk/sum_distribution.h"
#include "core/runtime/spread.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/neighbours.h"
#include "io/host/clock.h"

/* A machine that is this busy may have threads waiting for a core. */
#define FULL_SHARE 0.9
/* An earlier count of them holds for so many seconds, a few refreshes of `brim top`. */
#define FRESH_SECONDS 5

static int64_t count_waiting(const Queue *queue)
{
    g_autoptr(GPtrArray) entries = lanes_entries(queue);
    int64_t waiting = 0;
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        waiting += entry->is_first && !entry->group->batch->background
                       ? (int64_t)entry->own.task.backlog
                       : 0;
    }
    return waiting;
}

/* Use cannot pass the cores, so on a full machine demand is the threads that want one. The lower
 * of two counts leaves out those that woke for a moment. */
static double machine_demand(Queue *queue, const WatchView *view)
{
    double now = clock_steady(), runnable = machine_runnable(monitor_machine(queue->monitor));
    double lasting =
        now < queue->runnable_at + FRESH_SECONDS ? fmin(runnable, queue->runnable) : runnable;
    queue->runnable = runnable;
    queue->runnable_at = now;
    return view->busy < FULL_SHARE * view->cores ? view->busy : fmax(view->busy, lasting);
}

/* The sum of the forecasts misses other work that comes in bursts, and jobs that are confined to
 * a few CPUs or to a quota. The steps that were measured show both. */
static double recent_overload(const Queue *queue)
{
    const GPtrArray *zones = monitor_zones(queue->monitor);
    double most = 0;
    for (guint i = 0; i < zones->len; i++)
        most = fmax(most, ((const Zone *)zones->pdata[i])->recent_overload);
    return most;
}

/* The load that neither jobs nor watched processes explain. */
static double unexplained(const Queue *queue, double busy)
{
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        /* One that has just started stands for the one whose place it took. */
        busy -= empirical_is_measured(&active->own.run) ? active->demand
                                                        : task_cores(&active->own.task);
    }
    for (guint i = 0; i < queue->neighbours->len; i++)
        busy -= g_array_index(queue->neighbours, Neighbour, i).demand;
    return fmax(busy, 0);
}

/* A job that will have ended leaves its place to one that waits, which is taken to be like it. */
static GPtrArray *demands_at(const Queue *queue, size_t horizon, int64_t waiting)
{
    GPtrArray *demands = g_ptr_array_new();
    for (guint i = 0; i < queue->actives->len; i++) {
        Task *task = queue->actives->pdata[i];
        if (task->state != TASK_RUNNING || task->is_background)
            continue;
        Mixture *cores = &task->forecast.cores[horizon];
        bool may_end = task->seconds < (double)(horizon + 1) * scheduler_step(queue->scheduler);
        bool is_replaced = may_end && mixture_mean(cores) < task->demand.mean && waiting-- > 0;
        g_ptr_array_add(demands, is_replaced ? &task->forecast.cores[0] : cores);
    }
    for (guint i = 0; i < queue->neighbours->len; i++) {
        Neighbour *neighbour = &g_array_index(queue->neighbours, Neighbour, i);
        g_ptr_array_add(demands, &neighbour->forecast.cores[horizon]);
    }
    return demands;
}

static LoadView sum_up(const GPtrArray *demands, double rest, double capacity)
{
    SumDistribution total;
    sum_init(&total, capacity - rest);
    double mean = rest, variance = 0, most = rest;
    for (guint i = 0; i < demands->len; i++) {
        const Mixture *cores = demands->pdata[i];
        sum_add(&total, cores);
        mean += mixture_mean(cores);
        variance += mixture_variance(cores);
        most += cores->quota;
    }
    double reach = Z_95 * sqrt(variance);
    return (LoadView){0, mean, fmax(mean - reach, rest), fmax(mean, fmin(mean + reach, most)),
                      sum_above(&total, capacity - rest)};
}

void queue_forecast_load(Queue *queue, const WatchView *view, double margin,
                         LoadView views[FORECAST_HORIZONS])
{
    double step = queue_is_busy(queue) ? scheduler_step(queue->scheduler)
                                       : forecast_step(FORECAST_HORIZONS * view->rules.interval);
    neighbours_update(queue, step);
    double rest = unexplained(queue, machine_demand(queue, view));
    int64_t waiting = count_waiting(queue);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        g_autoptr(GPtrArray) demands = demands_at(queue, horizon, waiting);
        views[horizon] = sum_up(demands, rest, view->cores * (1 + margin));
        views[horizon].risk = fmax(views[horizon].risk, recent_overload(queue));
        views[horizon].ahead = (double)(horizon + 1) * step;
    }
}
