#include "drivers/queue/active.h"

#include "drivers/queue/ledger.h"
#include "io/host/clock.h"

static void note_memory(Active *active, double bytes)
{
    active->memory = bytes;
    active->own.run.peak_memory = fmax(active->own.run.peak_memory, bytes);
    scheduler_observe_memory(active->group->queue->scheduler, &active->own.task, bytes);
}

void active_add_sample(Active *active, Sample sample)
{
    const Group *group = active->group;
    Run *run = &active->own.run;
    sample.demand = fmin(sample.demand, group->zone->cores);
    monitor_add_sample(group->queue->monitor, group->zone, &sample,
                       group->batch->background || active->own.task.gives_way);
    note_memory(active, sample.memory);
    active->processes = sample.tasks;
    run->tasks = sample.tasks > 0 ? fmax(run->tasks, sample.tasks) : run->tasks;
    run->disk_bytes = fmax(run->disk_bytes, sample.disk_bytes);
    run->cpu_time += sample.cpu_time;
    if (active->is_stopped)
        return;
    /* The time that this much work takes when the demand is met. */
    double seconds = sample.is_starved ? 0 : fmin(sample.seconds, sample.cpu_time / sample.demand);
    profile_add(&run->profile, seconds, sample.demand);
    active->demand = sample.demand;
    scheduler_observe_task(group->queue->scheduler, &active->own.task,
                           (TaskSample){sample.seconds, seconds, sample.demand, NULL});
}

void active_apply_weight(Active *active)
{
    bool is_weighed = active->own.task.gives_way || active->group->batch->background;
    if (is_weighed != active->is_weighed && active->own.task.can_weigh &&
        cgroups_give_way(active->spawner->cgroup, supervised_pid(active->supervised), is_weighed))
        active->is_weighed = is_weighed;
}

void active_sample_memory(Active *active)
{
    if (supervised_is_running(active->supervised))
        note_memory(active, meter_memory(active->meter, supervised_pid(active->supervised)));
    monitor_add_resident(active->group->queue->monitor, active->group->zone, active->memory);
}

void active_sample(Active *active)
{
    active_apply_weight(active);
    double wait_ratio = monitor_wait_ratio(active->group->queue->monitor);
    /* A supervisor that has ended has no tree to look at, and its totals are on their way. */
    if (supervised_is_running(active->supervised))
        active_add_sample(active, meter_sample(active->meter, supervised_pid(active->supervised),
                                               clock_steady(), wait_ratio));
}

void active_apply_pause(Active *active)
{
    const Group *group = active->group;
    Task *task = &active->own.task;
    bool is_held = !active->job->cancelling &&
                   (active->job->paused || (group->queue->paused && !group->queue->draining) ||
                    (group->named && group->named->flow == FLOW_PAUSED) ||
                    (group->run && group->run->suspended));
    /* A job in `brim wait` leaves its place to those that it waits for. */
    scheduler_suspend(group->queue->scheduler, task, is_held || active->waiters);
    bool stop = is_held || (task->state == TASK_PAUSED && !active->job->cancelling);
    if (stop != active->is_stopped) {
        active_sample(active);
        active->is_stopped = stop;
        active->demand = 0;
    }
    if (task->state == TASK_PAUSED && !task->is_background && !active->was_paused && group->run)
        group->run->paused++;
    active->was_paused |= task->state == TASK_PAUSED;
    active_apply_weight(active);
    supervised_order(active->supervised, stop ? ORDER_PAUSE : ORDER_RESUME);
}

void active_cancel(Active *active, Order order)
{
    active->job->cancelling = true;
    ledger_note(active->group->queue, active->job);
    supervised_order(active->supervised, order);
}
