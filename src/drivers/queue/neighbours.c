#include "drivers/queue/neighbours.h"

#include <math.h>

#include "base/units.h"
#include "io/host/clock.h"

void neighbours_update(Queue *queue, double step)
{
    guint before = queue->neighbours->len;
    if (!queue->watch ||
        !watch_update_neighbours(queue->watch, step, clock_steady(), queue->neighbours))
        return;
    const GPtrArray *zones = monitor_zones(queue->monitor);
    for (guint i = 0; i < zones->len && before + queue->neighbours->len; i++)
        ((Zone *)zones->pdata[i])->has_news = true;
}

const Neighbour *neighbours_at(const Queue *queue, const Zone *zone, guint place)
{
    const Neighbour *neighbour = &g_array_index(queue->neighbours, Neighbour, place);
    cpu_set_t both;
    CPU_AND(&both, &neighbour->cpus, &zone->cpus);
    bool has_quota = zone->cores < CPU_COUNT(&zone->cpus);
    return !has_quota && CPU_EQUAL(&both, &neighbour->cpus) ? neighbour : NULL;
}

static void apply(Queue *queue, Zone *zone)
{
    static const Limits no_limits = {.risk = 1};
    zone_drop_foreign(zone);
    double rest = zone->others;
    for (guint i = 0; i < queue->neighbours->len; i++) {
        const Neighbour *neighbour = neighbours_at(queue, zone, i);
        if (!neighbour)
            continue;
        rest -= neighbour->demand;
        Task *task = g_new(Task, 1);
        /* Its id must differ from that of every job, and from its own in another zone. */
        *task = task_new(-(((int64_t)zone->node->index << 32) + neighbour->pid), neighbour->pid, 0,
                         &no_limits);
        task->is_foreign = true;
        task->forecast = neighbour->forecast;
        task->seconds = fmin(neighbour->seconds.middle, INFINITY);
        g_ptr_array_add(zone->foreign, task);
        scheduler_start(queue->scheduler, clock_steady(), task, zone->node);
    }
    zone->node->others = rest < MONITOR_NOISE_CORES ? 0 : rest;
    zone->has_news = false;
}

void neighbours_apply(Queue *queue)
{
    const GPtrArray *zones = monitor_zones(queue->monitor);
    for (guint i = 0; i < zones->len; i++)
        if (((const Zone *)zones->pdata[i])->has_news)
            apply(queue, zones->pdata[i]);
}

char *neighbours_describe(const Group *group)
{
    const Neighbour *first = NULL;
    for (guint i = 0; i < group->queue->neighbours->len; i++) {
        const Neighbour *neighbour = neighbours_at(group->queue, group->zone, i);
        if (neighbour && neighbour->seconds.middle < (first ? first->seconds.middle : INFINITY))
            first = neighbour;
    }
    return first ? g_strdup_printf("; of that, %s (pid %d) uses %s and should end in %s",
                                   first->name, first->pid,
                                   units_cores(mixture_mean(&first->forecast.cores[0])).text,
                                   units_duration(first->seconds.middle).text)
                 : g_strdup("");
}
