#include "drivers/queue/neighbours.h"

#include <math.h>

#include "base/units.h"
#include "io/host/clock.h"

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
    rest = rest < MONITOR_NOISE_CORES ? 0 : rest;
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
