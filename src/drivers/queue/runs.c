#include "drivers/queue/runs.h"

#include <math.h>

#include "core/sched/node.h"
#include "drivers/queue/active.h"
#include "drivers/queue/execs.h"
#include "drivers/queue/group.h"
#include "drivers/queue/job_view.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/timers.h"
#include "io/host/clock.h"
#include "io/host/process.h"
#include "io/store/batches.h"
#include "io/store/jobs.h"

/* Someone is waiting for a run, so it does not sit out a full disk as the queue does. The seconds
 * are a judgement: enough for a passing shortage. */
#define PATIENCE_SECONDS 3
/* A run of `brim exec` stays open so long after its last command. A judgement: the next command of
 * a build or a script has come by then. */
#define EXEC_LINGER_SECONDS 2

Group *runs_find(const Queue *queue, int64_t batch)
{
    Group *group = g_hash_table_lookup(queue->groups, &batch);
    return group && g_ptr_array_find(queue->runs, group, NULL) ? group : NULL;
}

void runs_halt(Group *group, const char *reason)
{
    if (!group->run->halted)
        group->run->halted = g_strdup(reason);
    dispatch_soon(group->queue);
}

void runs_cancel(Group *group, Order order)
{
    g_autoptr(GPtrArray) actives = actives_everywhere(group->queue);
    for (guint i = 0; i < actives->len; i++) {
        Active *active = actives->pdata[i];
        if (active->group == group && active->job->state == JOB_RUNNING)
            active_cancel(active, order);
    }
}

static void halt_if_failed(Group *group)
{
    int64_t failures = group->run->failures;
    if (!group->batch->halt_after || failures < group->batch->halt_after || group->run->halted)
        return;
    g_autofree char *reason = g_strdup_printf("halted after %" G_GINT64_FORMAT " failure%s",
                                              failures, failures == 1 ? "" : "s");
    runs_halt(group, reason);
    if (group->batch->halt_now)
        runs_cancel(group, ORDER_END);
}

/* No daemon but the one that was told knows of a Ctrl-Z, but the client shows it. */
static bool client_is_stopped(const Group *group)
{
    Process client;
    return process_read(machine_proc(monitor_machine(group->queue->monitor)),
                        (int)group->batch->client_pid, &client) &&
           client.start == group->batch->client_start && client.state == 'T';
}

void runs_begin(Queue *queue, int64_t batch)
{
    Group *group = group_get(queue, batch);
    if (!group) {
        ledger_close_run(queue, batch, group_flaw(queue, batch));
        return;
    }
    Store *store = queue->store;
    group->run = g_new0(Progress, 1);
    group->run->unfinished = store_count_jobs_of(store, batch, JOB_QUEUED, JOB_RUNNING);
    group->run->failures = store_count_jobs_of(store, batch, JOB_FAILED, JOB_LOST);
    group->run->awaits_input = true;
    group->run->ran_at = clock_steady();
    group->run->last_number = store_last_number_of(store, batch);
    if (!group->batch->is_exec) {
        group->run->client_cpu_time = clock_cpu_of((int)group->batch->client_pid);
        group->run->suspended = client_is_stopped(group);
    }
    g_ptr_array_add(queue->runs, group);
    halt_if_failed(group);
}

static void tell_end(const Batch *batch, Queue *queue, const Job *job)
{
    g_auto(JobView) view = job_view_of(queue, job, batch);
    queue->listener.run_job_ended(batch->id, &view, queue->listener.data);
}

void runs_note_end(Group *group, const Job *job)
{
    if (!group || !group->run)
        return;
    group->run->unfinished--;
    group->run->ran_at = clock_steady();
    group->run->failures += job->state == JOB_FAILED || job->state == JOB_LOST;
    const QueueListener *listener = &group->queue->listener;
    if (job->is_exec)
        listener->exec_answered(job->id, EXEC_CANCELLED, listener->data);
    else
        tell_end(group->batch, group->queue, job);
    halt_if_failed(group);
}

void runs_note_time(Group *group, double seconds)
{
    if (!group->run || !(seconds > 0))
        return;
    group->run->timed++;
    group->run->log_sum += log(seconds);
    group->run->log_squares += pow(log(seconds), 2);
}

void runs_add_step(Group *group, const StepResult *step, double cores, bool has_run)
{
    if (!group->run || !has_run)
        return;
    group->run->steps++;
    group->run->overloaded_steps +=
        !step->is_plain && is_overload(step->demand, cores, group->batch->margin, true, NAN);
}

void runs_count_step(Queue *queue, const Zone *zone, const StepResult *step)
{
    for (guint i = 0; i < queue->runs->len; i++) {
        Group *group = queue->runs->pdata[i];
        if (group->zone != zone || batch_is_on_slurm(group->batch))
            continue;
        runs_add_step(group, step, zone->cores, group->run->ran_this_step);
        group->run->ran_this_step = group->run->running > 0;
    }
}

void runs_check_clients(Queue *queue)
{
    int proc = machine_proc(monitor_machine(queue->monitor));
    for (guint i = 0; i < queue->runs->len; i++) {
        Group *group = queue->runs->pdata[i];
        int pid = (int)group->batch->client_pid;
        if (group->batch->is_exec)
            continue;
        if (!group->run->followed && process_start(proc, pid) != group->batch->client_start) {
            runs_halt(group, "interrupted");
            runs_cancel(group, ORDER_END);
        }
        double cpu_time = clock_cpu_of(pid);
        monitor_add_own(queue->monitor, group->zone, cpu_time - group->run->client_cpu_time);
        group->run->client_cpu_time = cpu_time;
    }
}

static void add_nodes(RunView *view, const Broker *broker)
{
    view->nodes = (int64_t)broker->ready;
    view->most_nodes = (int64_t)broker->most_ready;
    view->allocated = broker->allocated;
    for (guint i = 0; i < broker->allocations->len; i++) {
        const Allocation *allocation = broker->allocations->pdata[i];
        if (allocation->node)
            view->allocated += allocation->node->cores * (clock_steady() - allocation->opened_at);
    }
    view->cores = view->allocated / (clock_unix() - broker->group->batch->submitted);
    view->refusal = g_strdup(g_strcmp0(broker->trouble, view->halted) ? broker->trouble : NULL);
}

RunView runs_view(const Group *group)
{
    const Progress *run = group->run;
    RunView view = {.batch = group->batch->id,
                    .running = run->running,
                    .most_running = run->most_running,
                    .cores = group->zone->cores,
                    .steps = run->steps,
                    .overloaded_steps = run->overloaded_steps,
                    .paused = run->paused,
                    .crowd_failures = run->crowd_failures,
                    .crowd_limit = run->crowd_limit,
                    .halted = g_strdup(run->halted)};
    if (group->broker)
        add_nodes(&view, group->broker);
    return view;
}

/* The trouble was first seen at since, and last at until. */
static void halt_in_trouble(Group *group, const char *trouble, double since, double until)
{
    if (trouble && until > fmax(since, group->run->ran_at) + PATIENCE_SECONDS)
        runs_halt(group, trouble);
}

bool runs_settle(Queue *queue)
{
    guint before = queue->runs->len;
    for (guint i = queue->runs->len; i-- > 0;) {
        Group *group = queue->runs->pdata[i];
        if (group->run->running)
            continue;
        const Spawner *spawner = group->spawner;
        if (group->run->unfinished) {
            halt_in_trouble(group, queue->trouble, queue->trouble_since, clock_steady());
            halt_in_trouble(group, spawner->trouble, spawner->trouble_since, spawner->rests_until);
        }
        if (group->batch->is_exec)
            group->run->awaits_input = clock_steady() < group->run->ran_at + EXEC_LINGER_SECONDS;
        if ((group->run->unfinished || group->run->awaits_input) && !group->run->halted)
            continue;
        execs_dismiss(group);
        g_auto(RunView) view = runs_view(group);
        ledger_close_run(queue, view.batch, view.halted);
        g_ptr_array_remove_index(queue->runs, i);
        queue->listener.run_ended(&view, queue->listener.data);
    }
    return queue->runs->len < before;
}
