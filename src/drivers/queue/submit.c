/* Taking in new batches. */

#include "base/units.h"
#include "drivers/queue/group.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/ranking.h"
#include "drivers/queue/resources.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/spawners.h"
#include "drivers/queue/timers.h"
#include "io/host/clock.h"
#include "io/store/batches.h"
#include "io/store/dependencies.h"
#include "io/store/jobs.h"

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

typedef struct {
    Job *first; /* to start */
    int64_t count;
    int64_t last_number; /* a job up to this is one that the batch has already */
} Added;

static bool add_jobs(Queue *queue, const Batch *batch, NewJobs jobs, Added *added, GError **error)
{
    int64_t lane = lanes_key(batch);
    g_autoptr(Ranking) ranking = ranking_new(queue, batch);
    for (Job *next; (next = jobs.source(jobs.data));) {
        g_autoptr(Job) job = next;
        if (job->number <= added->last_number)
            continue;
        job->batch = batch->id;
        job->lane = lane;
        job->priority = batch->priority;
        job->rank = ranking_rank(ranking, job);
        store_save_job(queue->store, job);
        if (batch->after && *batch->after && !add_dependencies(queue, batch, job, error))
            return false;
        if (added->first && job->rank > added->first->rank)
            g_clear_pointer(&added->first, job_unref);
        *added = (Added){added->first ? added->first : job_ref(job), added->count + 1, job->number};
    }
    return true;
}

static void offer(Queue *queue, const Job *first)
{
    if (first && !first->blocked && !queue->paused && lanes_add(queue, first))
        dispatch_soon(queue);
}

static char *warning_for(const Queue *queue, const Batch *batch, Spawner *caller, const Job *job)
{
    if (job && job->reason)
        return g_strdup_printf("job %" G_GINT64_FORMAT " will not run: %s", job->id, job->reason);
    if (queue->paused)
        return g_strdup("the queue is paused; `brim resume` lets jobs start");
    const Machine *machine = monitor_machine(queue->monitor);
    double total = batch->memory > 0
                       ? cgroups_memory(caller->cgroups, machine_whole_memory(machine)).total
                       : 0;
    if (batch->memory > total)
        return g_strdup_printf("--mem is more than the %s here; each such job will run alone",
                               units_size(total).text);
    return g_strdup(batch->attached ? NULL : spawners_logout_danger(caller));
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

/* Returns the job that is to start first. */
static Job *add_batch(Queue *queue, Batch *batch, Spawner *caller, const char *const *environment,
                      NewJobs jobs, GError **error)
{
    /* A job that this one runs after must not end between being read and being saved. */
    if (batch->after && !ledger_save(queue, error))
        return NULL;
    batch->submitted = clock_unix();
    batch->surroundings = caller->surroundings.key;
    store_begin(queue->store, !batch->attached);
    spawners_save(caller);
    store_add_batch(queue->store, batch, environment);
    Added added = {0};
    bool is_sound = add_jobs(queue, batch, jobs, &added, error) &&
                    (added.count || error_set(error, ERROR_USAGE, "there is no job to add"));
    g_autoptr(Job) first = added.first;
    if (!is_sound)
        store_roll_back(queue->store);
    if (!is_sound || !store_commit(queue->store, error))
        return NULL;
    if (batch->attached)
        runs_begin(queue, batch->id);
    offer(queue, first);
    return g_steal_pointer(&first);
}

bool queue_add(Queue *queue, Batch *batch, const Surroundings *caller,
               const char *const *environment, NewJobs jobs, Receipt *receipt, GError **error)
{
    if (!check_batch(queue, batch, environment, error))
        return false;
    Spawner *spawner = spawners_meet(queue, caller);
    int64_t id = store_batch_of_token(queue->store, batch->token);
    g_autoptr(Job) first = id ? NULL : add_batch(queue, batch, spawner, environment, jobs, error);
    if (!id && !first)
        return false;
    id = id ? id : batch->id;
    Group *run = runs_find(queue, id);
    if (run)
        run->run->awaits_input = jobs.more;
    *receipt = (Receipt){batch->attached ? id : store_first_job_of(queue->store, id),
                         warning_for(queue, batch, spawner, first), !first};
    return store_check(queue->store, error);
}

void queue_extend_run(Queue *queue, int64_t batch, NewJobs jobs)
{
    Group *group = runs_find(queue, batch);
    if (!group || group->run->halted)
        return;
    Progress *run = group->run;
    Added added = {.last_number = run->last_number};
    g_autoptr(GError) error = NULL;
    store_begin(queue->store, false);
    add_jobs(queue, group->batch, jobs, &added, NULL);
    g_autoptr(Job) first = added.first;
    if (!store_commit(queue->store, &error)) {
        runs_halt(group, error->message);
        return;
    }
    run->unfinished += added.count;
    run->last_number = added.last_number;
    run->awaits_input = jobs.more;
    run->ran_at = clock_steady();
    offer(queue, first);
    if (!jobs.more)
        dispatch_soon(queue);
}
