#include "drivers/queue/tick.h"

#include "drivers/queue/active.h"
#include "drivers/queue/execs.h"
#include "drivers/queue/processes.h"
#include "drivers/queue/runs.h"

/* In the share of recent steps in overload that `brim top` shows, so that about four count. */
#define LATEST_STEP_WEIGHT 0.25

static void count_step(Queue *queue, Zone *zone, const StepResult *step)
{
    runs_count_step(queue, zone, step);
    zone->recent_overload += LATEST_STEP_WEIGHT * (step->is_overloaded - zone->recent_overload);
    queue->steps += step->limits != NULL;
    queue->overloaded_steps += step->is_overloaded;
    queue->stated_risks += step->limits ? step->limits->risk : 0;
    trained_refresh(&queue->trained, queue->home);
}

void tick_measure(Queue *queue)
{
    if (queue->wattage)
        wattage_read(queue->wattage);
    for (guint i = 0; i < queue->actives->len; i++) {
        Active *active = queue->actives->pdata[i];
        active_enforce(active);
        active_sample(active);
        monitor_add_resident(queue->monitor, active->group->zone, active->memory);
        if (queue->wattage)
            wattage_charge(queue->wattage, &active->bill, active->own.run.cpu_time, active->demand);
    }
    runs_check_clients(queue);
    execs_bring_back(queue);
    processes_read(queue);
    double seconds = monitor_read(queue->monitor);
    const GPtrArray *zones = monitor_zones(queue->monitor);
    for (guint i = 0; i < zones->len; i++) {
        Zone *zone = zones->pdata[i];
        StepResult step;
        if (scheduler_observe(queue->scheduler, zone->node, seconds, zone->demand, &step))
            count_step(queue, zone, &step);
    }
}
