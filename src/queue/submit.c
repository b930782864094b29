/* Taking in new batches. */

#include "host/clock.h"
#include "model/units.h"
#include "queue/dispatch.h"
#include "queue/group.h"
#include "queue/lanes.h"
#include "queue/ledger.h"
#include "queue/resources.h"
#include "queue/runs.h"
#include "store/batches.h"
#include "store/jobs.h"

/* Blocks the job on those that it runs after, or ends it if one of them has failed already. */
static bool add_dependencies(Queue *queue, const Batch *batch, Job *job, GError **error)
{
    for (char **word = batch->after; *word; word++) {
        g_autoptr(Job) needed = ledger_named_job(queue, request_id(*word), error);
        if (!needed)
            return false;
        if (needed->id == job->id)
            return error_set(error, ERROR_USAGE, "there is no job %s", *word);
        if (needed->lane > 0)
            return error_set(error, ERROR_USAGE,
                             "job %s belongs to a `brim run`; --after takes submitted jobs", *word);
        if (needed->state == JOB_DONE)
            continue;
        store_add_dependency(queue->store, job->id, needed->id);
        job->blocked = true;
        if (job_has_ended(needed) && !job_has_ended(job)) {
            job->state = JOB_CANCELLED;
            job->ended = clock_unix();
            job->reason = g_strdup_printf("it was to run after job %s, which %s", *word,
                                          job_state_verb((JobState)needed->state));
        }
    }
    store_save_job(queue->store, job);
    return true;
}

/* Returns the first job, or NULL with error. */
static Job *add_jobs(Queue *queue, const Batch *batch, JobSource source, void *data, GError **error)
{
    g_autoptr(Job) first = NULL;
    int64_t lane = lanes_key(batch);
    for (Job *next; (next = source(data));) {
        g_autoptr(Job) job = next;
        job->batch = batch->id;
        job->lane = lane;
        job->priority = batch->priority;
        store_save_job(queue->store, job);
        if (batch->after && *batch->after && !add_dependencies(queue, batch, job, error))
            return NULL;
        first = first ? first : job_ref(job);
    }
    if (!first)
        error_set(error, ERROR_USAGE, "there is no job to add");
    return g_steal_pointer(&first);
}

static char *warning_for(const Queue *queue, const Batch *batch, const Job *job)
{
    if (job && job->reason)
        return g_strdup_printf("job %" G_GINT64_FORMAT " will not run: %s", job->id, job->reason);
    if (queue->paused)
        return g_strdup("the queue is paused; `brim resume` lets jobs start");
    double total = batch->memory > 0 ? machine_memory(gauge_machine(queue->gauge)).total : 0;
    if (batch->memory > total)
        return g_strdup_printf("--mem is more than the %s here; each such job will run alone",
                               units_size(total).text);
    return g_strdup(batch->attached ? NULL : queue->logout_danger);
}

static bool check_batch(Queue *queue, const Batch *batch, const char *const *environment,
                        GError **error)
{
    int16_t wanted[RESOURCE_KINDS], existing[RESOURCE_KINDS];
    if (!group_batch_is_sound(batch) || !batch->token || !environment)
        return error_set(error, ERROR_USAGE, "the request makes no sense");
    return resources_parse(queue, batch->resources, wanted, existing) ||
           error_set(error, ERROR_USAGE, "at most %d kinds of resource can be in use at once",
                     RESOURCE_KINDS);
}

bool queue_add(Queue *queue, Batch *batch, const char *const *environment, JobSource source,
               void *data, Receipt *receipt, GError **error)
{
    if (!check_batch(queue, batch, environment, error))
        return false;
    int64_t id = store_batch_of_token(queue->store, batch->token);
    g_autoptr(Job) first = NULL;
    if (!id) {
        /* A job that this one runs after must not end between being read and being saved. */
        if (batch->after && !ledger_save(queue, error))
            return false;
        batch->submitted = clock_unix();
        store_begin(queue->store, !batch->attached);
        store_add_batch(queue->store, batch, environment);
        first = add_jobs(queue, batch, source, data, error);
        if (!first)
            store_roll_back(queue->store);
        if (!first || !store_commit(queue->store, error))
            return false;
        id = batch->id;
        if (batch->attached)
            runs_begin(queue, id);
        if (!first->blocked && !queue->paused && lanes_add(queue, first))
            dispatch_soon(queue);
    }
    *receipt = (Receipt){batch->attached ? id : store_first_job_of(queue->store, id),
                         warning_for(queue, batch, first), !first};
    return store_check(queue->store, error);
}
