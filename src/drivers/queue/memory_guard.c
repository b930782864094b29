#include "drivers/queue/memory_guard.h"

#include "drivers/queue/active.h"
#include "drivers/queue/timers.h"

/* Jobs are sampled once this share of the free memory has gone. It is a judgement: what they take
 * until they are paused must leave room for the older jobs. */
#define FALL_SHARE 0.05
/* Bytes that one core can fault in each second, which is about twice what it does with 4 KiB pages
 * in a virtual machine. */
#define FAULT_RATE 2e9
/* Seconds between looks. The first costs under 1% of a core. */
#define SHORTEST_PERIOD 0.01
#define LONGEST_PERIOD 2.0

static gboolean on_look(void *data)
{
    Queue *queue = data;
    queue->memory_guard.source = 0;
    if (monitor_memory_has_fallen(queue->monitor, FALL_SHARE)) {
        for (guint i = 0; i < queue->actives->len; i++)
            active_sample_memory(queue->actives->pdata[i]);
        monitor_read_memory(queue->monitor);
        dispatch_soon(queue);
    }
    memory_guard_arm(queue);
    return G_SOURCE_REMOVE;
}

void memory_guard_arm(Queue *queue)
{
    const GPtrArray *zones = monitor_zones(queue->monitor);
    double period = INFINITY;
    for (guint i = 0; i < zones->len; i++) {
        const Zone *zone = zones->pdata[i];
        if (node_is_guarded(zone->node))
            period = fmin(period, FALL_SHARE * monitor_free_memory(queue->monitor, zone) /
                                      (FAULT_RATE * zone->cores));
    }
    queue->memory_guard.callback = on_look;
    if (isfinite(period))
        timer_arm(queue, &queue->memory_guard, CLAMP(period, SHORTEST_PERIOD, LONGEST_PERIOD));
}
