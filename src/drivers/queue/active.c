#include "drivers/queue/active.h"

#include "drivers/queue/ledger.h"
#include "io/host/clock.h"
#include "io/host/process.h"

/* It only bounds the time that one request may take, and is far past real use. */
#define DEEPEST_ANCESTOR 1000

int active_pid(const Active *active)
{
    return active->exec         ? active->exec->pid
           : active->supervised ? supervised_pid(active->supervised)
                                : 0;
}

bool active_waits_for_room(const Active *active)
{
    return active->supervised && supervised_waits_for_room(active->supervised);
}

static bool has_processes(const Active *active)
{
    return active->exec || (active->supervised && supervised_is_running(active->supervised));
}

void active_order(Active *active, Order order)
{
    if (active->exec) {
        record_pause(&active->exec->record, order == ORDER_PAUSE, clock_steady());
        command_tree_order(active->exec->tree, order);
    } else if (active->allocation) {
        allocation_tell(active->allocation, "order", active->job->id, order);
    } else {
        supervised_order(active->supervised, order);
    }
}

static int by_id(const void *a, const void *b)
{
    int64_t left = (*(Active *const *)a)->own.task.id, right = (*(Active *const *)b)->own.task.id;
    return (left > right) - (left < right);
}

GPtrArray *actives_everywhere(const Queue *queue)
{
    GPtrArray *all = g_ptr_array_sized_new(g_hash_table_size(queue->actives_by_id));
    GHashTableIter each;
    g_hash_table_iter_init(&each, queue->actives_by_id);
    for (void *active; g_hash_table_iter_next(&each, NULL, &active);)
        g_ptr_array_add(all, active);
    g_ptr_array_sort(all, by_id);
    return all;
}

Active *active_of(const Queue *queue, int pid)
{
    for (guint i = 0; i < queue->actives->len; i++)
        if (active_pid(queue->actives->pdata[i]) == pid)
            return queue->actives->pdata[i];
    return NULL;
}

Active *active_around(const Queue *queue, int pid)
{
    int proc = machine_proc(monitor_machine(queue->monitor));
    Process process;
    for (int depth = 0;
         depth < DEEPEST_ANCESTOR && queue->actives->len && process_read(proc, pid, &process) &&
         !process_serves_the_queue(&process) && process.parent > 1;
         depth++) {
        pid = process.parent;
        Active *active = active_of(queue, pid);
        if (active)
            return active;
    }
    return NULL;
}

void active_count_inner(Active *active, int change)
{
    Scheduler *scheduler = active->group->queue->scheduler;
    active->inner = MAX(active->inner + change, 0);
    active->had_inner = active->is_outer = true;
    if (active->own.task.delegates == (active->inner > 0))
        return;
    scheduler_delegate(scheduler, &active->own.task, active->inner > 0);
    scheduler_block(scheduler, &active->own.task, active->inner + active->waiters > 0);
    if (active->exec)
        build_add_running(active->exec->build, active->inner ? -1 : 1);
    active_apply_pause(active);
}

static void note_memory(Active *active, double bytes)
{
    active->outer_memory = fmax(active->outer_memory, bytes);
    bytes = active->had_inner ? 0 : bytes;
    if (active->exec)
        build_add_memory(active->exec->build, bytes - active->memory);
    active->memory = bytes;
    active->own.run.peak_memory = fmax(active->own.run.peak_memory, bytes);
    scheduler_observe_memory(active_scheduler(active), &active->own.task, bytes);
}

void active_add_sample(Active *active, Sample sample)
{
    const Group *group = active->group;
    Run *run = &active->own.run;
    /* Its tree holds the commands within it, which are measured by themselves. What it uses beside
     * them shows as other work. */
    if (active->had_inner)
        sample = (Sample){.seconds = sample.seconds, .memory = sample.memory};
    sample.demand = fmin(sample.demand, active->own.task.node->cores);
    bool gives_way = active->own.task.is_background || active->own.task.gives_way;
    if (active->allocation)
        active->allocation->core_seconds += gives_way ? 0 : sample.demand * sample.seconds;
    else
        monitor_add_sample(group->queue->monitor, group->zone, &sample, gives_way);
    note_memory(active, sample.memory);
    active->had_inner = active->inner > 0;
    active->processes = sample.tasks;
    run->tasks = sample.tasks > 0 ? fmax(run->tasks, sample.tasks) : run->tasks;
    run->disk_bytes = fmax(run->disk_bytes, sample.disk_bytes);
    run->cpu_time += sample.cpu_time;
    if (active->is_stopped)
        return;
    /* The time that this much work takes when the demand is met. */
    double seconds = sample.is_starved ? 0 : fmin(sample.seconds, sample.cpu_time / sample.demand);
    double speed = active->allocation ? active->allocation->terms.speed : 1;
    profile_add(&run->profile, speed * seconds, sample.demand);
    active->demand = sample.demand;
    scheduler_observe_task(active_scheduler(active), &active->own.task,
                           (TaskSample){sample.seconds, seconds, sample.demand, NULL});
}

void active_apply_weight(Active *active)
{
    bool is_weighed = active->own.task.gives_way || active->group->batch->background;
    if (is_weighed != active->is_weighed && active->own.task.can_weigh &&
        cgroups_give_way(active->spawner->cgroup, active_pid(active), is_weighed))
        active->is_weighed = is_weighed;
}

void active_sample_memory(Active *active)
{
    if (has_processes(active))
        note_memory(active, meter_memory(active->meter, active_pid(active)));
    monitor_add_resident(active->group->queue->monitor, active->group->zone, active->memory);
}

void active_sample(Active *active)
{
    active_apply_weight(active);
    double wait_ratio = monitor_wait_ratio(active->group->queue->monitor);
    /* A supervisor that has ended has no tree to look at, and its totals are on their way. */
    if (has_processes(active))
        active_add_sample(
            active, meter_sample(active->meter, active_pid(active), clock_steady(), wait_ratio));
}

void active_apply_pause(Active *active)
{
    const Group *group = active->group;
    Task *task = &active->own.task;
    bool is_held =
        !active->job->cancelling &&
        (active->job->paused || (group->queue->paused && !group->queue->draining) ||
         (group->named && group->named->flow == FLOW_PAUSED) ||
         (group->run && group->run->suspended) || (active->exec && active->exec->is_suspended));
    /* A job in `brim wait` leaves its place to those that it waits for. */
    scheduler_suspend(active_scheduler(active), task, is_held || active->waiters || active->inner);
    bool stop = is_held || (task->state == TASK_PAUSED && !active->job->cancelling);
    if (stop != active->is_stopped) {
        active_sample(active);
        active->is_stopped = stop;
        active->demand = 0;
    }
    if (task->state == TASK_PAUSED && !task->is_background && !active->was_paused && group->run)
        group->run->paused++;
    if (task->state == TASK_PAUSED && !active->was_paused && active->exec)
        active->exec->build->view.paused++;
    active->was_paused |= task->state == TASK_PAUSED;
    active_apply_weight(active);
    active_order(active, stop ? ORDER_PAUSE : ORDER_RESUME);
}

void active_cancel(Active *active, Order order)
{
    active->job->cancelling = true;
    ledger_note(active->group->queue, active->job);
    active_order(active, order);
}

void active_enforce(Active *active)
{
    Exec *exec = active->exec;
    if (!exec) {
        supervised_keep_limit(active->supervised, active->group->batch->limit);
    } else if (active->job->cancelling) {
        active_order(active, ORDER_END);
    } else if (exec->is_suspended != command_tree_is_suspended(exec->tree)) {
        exec->is_suspended = !exec->is_suspended;
        active_apply_pause(active);
    }
}
