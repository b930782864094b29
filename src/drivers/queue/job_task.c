#include "drivers/queue/job_task.h"

#include "base/hash.h"
#include "io/host/clock.h"

static void recall(void *data, Task *task, TaskEvidence *known)
{
    Queue *queue = data;
    JobTask *own = (JobTask *)task;
    queue->forecaster.model = queue->trained.model;
    history_add_similar_runs(queue->history, &own->run.signature, known->runs);
    own->duration = history_duration(queue->history, &own->run.signature, clock_unix(), NULL);
    known->duration = &own->duration;
}

static const SlowdownStats *slowdown_stats(void *queue, const Signature *signature,
                                           MatchLevel level)
{
    return history_slowdown_stats(((Queue *)queue)->history, signature, level);
}

SchedulerParams job_task_params(Queue *queue)
{
    return (SchedulerParams){
        &queue->forecaster, &queue->calibration, .recall = recall, .slowdown_stats = slowdown_stats,
        .data = queue,      .sees_demand = true, .learns = true,   .backfills = true,
        .fills_slots = true};
}

static void place_here(Task *task, Group *group)
{
    Queue *queue = group->queue;
    task->usage.window.request = fmin(task_request(task), group->zone->cores);
    task->node = group->zone->node;
    task->owner = batch_is_own_owner(group->batch) ? &group->own : &queue->submitted;
    task->pools[0] = monitor_pool(queue->monitor);
    task->pools[1] = group->zone->pool;
    task->pools[2] = &group->spawner->pool;
}

void job_task_init(JobTask *own, Group *group, const Job *job)
{
    const Batch *batch = group->batch;
    own->run = (Run){.batch = job->is_exec ? -job->batch : job->batch,
                     .signature = job->signature,
                     .request = batch->cpus,
                     .tasks = NAN};
    own->duration.is_known = false;
    g_autofree char *name = run_name(&own->run);
    Task *task = &own->task;
    *task = task_new(job->id, hash_text(name), run_request(&own->run), &group->limits);
    task->priority = job->priority;
    task->rank = job->rank;
    /* On Slurm, each node that it is offered to sets these. */
    if (!batch_is_on_slurm(batch))
        place_here(task, group);
    task->run = &own->run;
    task->stated_memory = batch->memory;
    task->time_limit = batch->limit;
    task->is_background = batch->background;
    task->usage.is_stated = !isnan(batch->cpus);
    for (size_t kind = 0; kind < RESOURCE_KINDS; kind++)
        task->needs[kind] = group->wanted[kind];
}

void job_task_move(JobTask *to, JobTask *from)
{
    *to = *from;
    to->task.run = &to->run;
    from->task.usage.examples = NULL;
}
