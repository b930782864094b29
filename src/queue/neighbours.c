#include "queue/neighbours.h"

#include <math.h>

#include "host/clock.h"
#include "model/units.h"
#include "risk/total.h"
#include "runtime/spread.h"

void neighbours_update(Queue *queue)
{
    if (queue->watch)
        watch_update_neighbours(queue->watch, queue->step, clock_steady(), queue->neighbours);
}

const Neighbour *neighbours_at(const Queue *queue, const Zone *zone, guint place)
{
    const Neighbour *neighbour = &g_array_index(queue->neighbours, Neighbour, place);
    cpu_set_t both;
    CPU_AND(&both, &neighbour->cpus, &zone->cpus);
    bool has_quota = zone->cores < CPU_COUNT(&zone->cpus);
    return !has_quota && CPU_EQUAL(&both, &neighbour->cpus) ? neighbour : NULL;
}

double neighbours_rest(const Group *group)
{
    double rest = group->zone->others, expected = 0;
    for (guint i = 0; i < group->queue->neighbours->len; i++) {
        const Neighbour *neighbour = neighbours_at(group->queue, group->zone, i);
        rest -= neighbour ? neighbour->demand : 0;
        expected += neighbour ? neighbour->load.cores : 0;
    }
    rest = rest < GAUGE_NOISE_CORES ? 0 : rest;
    return rest - fmin(group->batch->leave_cpus, rest + expected);
}

char *neighbours_describe(const Group *group)
{
    const Neighbour *first = NULL;
    for (guint i = 0; i < group->queue->neighbours->len; i++) {
        const Neighbour *neighbour = neighbours_at(group->queue, group->zone, i);
        if (neighbour && neighbour->load.seconds < (first ? first->load.seconds : INFINITY))
            first = neighbour;
    }
    return first ? g_strdup_printf("; of that, %s (pid %d) uses %s and should end in %s",
                                   first->name, first->pid, units_cores(first->load.cores).text,
                                   units_duration(first->load.seconds).text)
                 : g_strdup("");
}

static LoadView load_at(const GPtrArray *loads, size_t horizon, double rest, double capacity)
{
    Total total;
    total_init(&total, capacity - rest);
    double mean = rest, variance = 0, most = rest;
    for (guint i = 0; i < loads->len; i++) {
        const Mixture *cores = &((const Load *)loads->pdata[i])->forecast.cores[horizon];
        total_add(&total, cores);
        mean += mixture_mean(cores);
        variance += mixture_variance(cores);
        most += cores->quota;
    }
    double reach = Z_95 * sqrt(variance);
    return (LoadView){0, mean, fmax(mean - reach, rest), fmax(mean, fmin(mean + reach, most)),
                      total_above(&total, capacity - rest)};
}

void queue_forecast_load(Queue *queue, const WatchView *view, double margin,
                         LoadView views[FORECAST_HORIZONS])
{
    double step = queue_is_busy(queue) ? queue->step
                                       : forecast_step(FORECAST_HORIZONS * view->rules.interval);
    watch_update_neighbours(queue->watch, step, clock_steady(), queue->neighbours);
    g_autoptr(GPtrArray) loads = g_ptr_array_new();
    double rest = view->busy;
    for (guint i = 0; i < queue->actives->len; i++) {
        Active *active = queue->actives->pdata[i];
        rest -= active->demand;
        if (!active->estimate.load.stopped && !active->estimate.load.background)
            g_ptr_array_add(loads, &active->estimate.load);
    }
    for (guint i = 0; i < queue->neighbours->len; i++) {
        Neighbour *neighbour = &g_array_index(queue->neighbours, Neighbour, i);
        rest -= neighbour->demand;
        g_ptr_array_add(loads, &neighbour->load);
    }
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        views[horizon] = load_at(loads, horizon, fmax(rest, 0), view->cores * (1 + margin));
        views[horizon].ahead = (double)(horizon + 1) * step;
    }
}
