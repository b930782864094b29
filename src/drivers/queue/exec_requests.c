/* What the client of a `brim exec` asks of the queue. Commands that come from one build or session
 * with the same options are jobs of one run, so that they take their turns as one owner. */

#include <math.h>

#include "drivers/queue/active.h"
#include "drivers/queue/execs.h"
#include "drivers/queue/group.h"
#include "drivers/queue/job_task.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/ranking.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/spawners.h"
#include "drivers/queue/timers.h"
#include "drivers/queue/tracking.h"
#include "io/host/clock.h"
#include "io/host/process.h"
#include "io/store/batches.h"
#include "io/store/jobs.h"

static Group *find_run(const Queue *queue, const Batch *batch)
{
    for (guint i = 0; i < queue->runs->len; i++) {
        Group *group = queue->runs->pdata[i];
        if (group->batch->is_exec && group->batch->list == batch->list && !group->run->halted &&
            group->batch->surroundings == batch->surroundings)
            return group;
    }
    return NULL;
}

/* The store has the job only while it lasts, for listings, so nothing here waits for the disk. */
static Group *add_job(Queue *queue, Batch *batch, const Surroundings *caller, Job *job,
                      GError **error)
{
    batch->attached = batch->is_exec = job->is_exec = true;
    batch->surroundings = caller->key;
    Group *group = find_run(queue, batch);
    store_begin(queue->store, false);
    if (!group) {
        batch->submitted = clock_unix();
        spawners_save(spawners_meet(queue, caller));
        store_add_batch(queue->store, batch, NULL);
    }
    job->batch = job->lane = group ? group->batch->id : batch->id;
    job->number = group ? group->run->last_number + 1 : 1;
    job->priority = batch->priority;
    job->rank = ranking_rank_alone(queue, job);
    store_save_job(queue->store, job);
    if (!store_commit(queue->store, error))
        return NULL;
    if (group) {
        group->run->unfinished++;
        group->run->last_number++;
        return group;
    }
    runs_begin(queue, batch->id);
    group = runs_find(queue, batch->id);
    if (!group)
        error_set(error, ERROR_FAILED, "the queue cannot take the command");
    return group;
}

static void find_outer(Queue *queue, Exec *exec)
{
    Active *before = active_find(queue, exec->outer), *outer = active_around(queue, exec->pid);
    exec->outer = outer ? outer->job->id : 0;
    if (outer)
        active_count_inner(outer, 1);
    if (before)
        active_count_inner(before, -1);
}

static void find_outer_again(const Process *process, void *queue)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, ((Queue *)queue)->execs);
    for (void *exec; g_hash_table_iter_next(&each, NULL, &exec);)
        if (((const Exec *)exec)->pid == process->pid)
            find_outer(queue, exec);
}

bool queue_exec(Queue *queue, const ExecCall *call, Receipt *receipt, GError **error)
{
    Job *job = call->job;
    if (!group_batch_is_sound(call->batch) || !job->argv || !*job->argv || !call->pid)
        return error_set(error, ERROR_USAGE, "the request makes no sense");
    Group *group = add_job(queue, call->batch, call->caller, job, error);
    if (!group)
        return false;
    Exec *exec = execs_add(group, job->id, call);
    find_outer(queue, exec);
    if (exec->is_adopted) {
        JobTask own;
        job_task_init(&own, group, job);
        tracking_begin_exec(group, job, &own, fmax(0, clock_steady() - call->request->started));
        /* The commands within it may have come back first. */
        process_visit_tree(machine_proc(monitor_machine(queue->monitor)), call->pid,
                           &(TreeVisitor){find_outer_again, NULL, queue});
    } else {
        lanes_add(queue, job);
    }
    dispatch_soon(queue);
    bool warns = queue->paused && group->run->unfinished == 1 && !exec->is_adopted;
    *receipt = (Receipt){
        job->id, g_strdup(warns ? "the queue is paused; `brim resume` lets jobs start" : NULL),
        false};
    return true;
}

void queue_end_exec(Queue *queue, int64_t id, const ExecResult *result)
{
    Exec *exec = execs_find(queue, id);
    if (!exec)
        return;
    Active *active = active_find(queue, id), *outer = active_find(queue, exec->outer);
    g_autoptr(Job) job = ledger_job(queue, id);
    if (active) {
        tracking_end_exec(active, result);
    } else if (job && !job_has_ended(job)) {
        ledger_end(queue, job, JOB_CANCELLED, NULL);
        runs_note_end(runs_find(queue, job->batch), job);
        lanes_clear(queue);
    }
    if (outer)
        active_count_inner(outer, -1);
    g_hash_table_remove(queue->execs, &id);
    dispatch_soon(queue);
}

BuildView queue_close_build(Queue *queue, const char *name)
{
    return name ? builds_close(queue->builds, name) : (BuildView){0};
}
