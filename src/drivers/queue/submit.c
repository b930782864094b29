/* Taking in new batches. */

#include "base/units.h"
#include "drivers/queue/dependants.h"
#include "drivers/queue/group.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/node_costs.h"
#include "drivers/queue/ranking.h"
#include "drivers/queue/resources.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/spawners.h"
#include "drivers/queue/timers.h"
#include "io/host/clock.h"
#include "io/store/batches.h"
#include "io/store/jobs.h"

static bool check_needs(Queue *queue, char *const *words, GError **error)
{
    for (; words && *words; words++) {
        int64_t need = request_need(*words);
        g_autoptr(Job) job =
            store_job(queue->store, need < 0 ? store_first_job_of(queue->store, -need) : need);
        g_autofree char *name = dependants_name(need);
        if (!job)
            return store_check(queue->store, error) &&
                   error_set(error, ERROR_USAGE, "there is no %s", name);
        if (job->lane > 0)
            return error_set(error, ERROR_USAGE, "%s %s; --after takes submitted jobs", name,
                             job_origin(job));
    }
    return true;
}

/* Blocks the job on those that it runs after, or ends it if one of them has failed already. */
static void add_dependencies(Queue *queue, Job *job)
{
    int64_t failed = dependants_block(queue->store, job);
    if (failed)
        dependants_cancel(job, failed, job_state_verb(dependants_state_of(queue->store, failed)));
    store_save_job(queue->store, job);
}

typedef struct {
    Job *first; /* to start */
    int64_t count;
    int64_t last_number; /* a job up to this is one that the batch has already */
} Added;

static void add_jobs(Queue *queue, const Batch *batch, NewJobs jobs, Added *added)
{
    int64_t lane = batch_lane(batch);
    g_autoptr(Ranking) ranking = ranking_new(queue, batch);
    for (Job *next; (next = jobs.source(jobs.data));) {
        g_autoptr(Job) job = next;
        if (job->number <= added->last_number)
            continue;
        job->batch = batch->id;
        job->lane = lane;
        job->retry_at = batch->not_before;
        job->priority = batch->priority;
        job->rank = ranking_rank(ranking, job);
        store_save_job(queue->store, job);
        if (batch->after || batch->after_any)
            add_dependencies(queue, job);
        if (added->first && job->rank > added->first->rank)
            g_clear_pointer(&added->first, job_unref);
        *added = (Added){added->first ? added->first : job_ref(job), added->count + 1, job->number};
    }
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
        return g_strdup_printf("the queue is %s; `brim resume` lets jobs start",
                               queue->draining ? "draining" : "paused");
    const NamedGroup *named =
        batch->group ? g_hash_table_lookup(queue->named_groups, batch->group) : NULL;
    if (named && named->flow != FLOW_OPEN)
        return g_strdup_printf("its group starts no jobs until `brim resume --group %s`",
                               named->name);
    const Machine *machine = monitor_machine(queue->monitor);
    double total = batch_is_on_slurm(batch) ? batch->slurm.most.memory
                   : batch->memory > 0
                       ? cgroups_memory(caller->cgroups, machine_whole_memory(machine)).total
                       : 0;
    if (batch->memory > total)
        return g_strdup_printf("--mem is more than the %s %s; each such job will run alone",
                               units_size(total).text,
                               batch_is_on_slurm(batch) ? "of a node" : "here");
    return g_strdup(batch->attached ? NULL : spawners_logout_danger(caller));
}

static bool check_batch(Queue *queue, const Batch *batch, const char *const *environment,
                        GError **error)
{
    double wanted[RESOURCE_KINDS];
    int16_t existing[RESOURCE_KINDS];
    if (!group_batch_is_sound(batch) || !batch->token || !environment)
        return error_set(error, ERROR_USAGE, "the request makes no sense");
    g_autoptr(GHashTable) costs = node_costs_read(&batch->slurm, error);
    if (!costs)
        return false;
    return resources_parse(queue, batch->resources, wanted, existing) ||
           error_set(error, ERROR_USAGE, "at most %d kinds of resource can be in use at once",
                     RESOURCE_KINDS);
}

/* Adds a page of jobs, and the batch too if its id is 0. Returns the job that is to start first. */
static Job *add_page(Queue *queue, Batch *batch, Spawner *caller, const char *const *environment,
                     NewJobs jobs, GError **error)
{
    /* A job that this one runs after must not end between being read and being saved. */
    if ((batch->after || batch->after_any) &&
        !(ledger_save(queue, error) && check_needs(queue, batch->after, error) &&
          check_needs(queue, batch->after_any, error)))
        return NULL;
    bool is_new = !batch->id;
    Added added = {.last_number = is_new ? 0 : store_last_number_of(queue->store, batch->id)};
    batch->is_open = jobs.more && !batch->attached;
    store_begin(queue->store, !batch->attached);
    if (is_new) {
        batch->submitted = clock_unix();
        batch->surroundings = caller->surroundings.key;
        spawners_save(caller);
        store_add_batch(queue->store, batch, environment);
    } else {
        store_save_batch(queue->store, batch);
    }
    add_jobs(queue, batch, jobs, &added);
    g_autoptr(Job) first = added.first;
    if (!first) {
        store_roll_back(queue->store);
        if (is_new)
            error_set(error, ERROR_USAGE, "there is no job to add");
        return NULL;
    }
    bool has_hook = job_has_ended(first) && dependants_note(queue->store, first);
    if (!store_commit(queue->store, error))
        return NULL;
    if (has_hook) {
        lanes_clear(queue);
        dispatch_soon(queue);
    }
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
    g_autoptr(Batch) known = id ? store_batch(queue->store, id) : NULL;
    g_autoptr(GError) refusal = NULL;
    batch->id = 0;
    g_autoptr(Job) first =
        !id || (known && known->is_open)
            ? add_page(queue, known ? known : batch, spawner, environment, jobs, &refusal)
            : NULL;
    if (refusal) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    id = id ? id : batch->id;
    Group *run = runs_find(queue, id);
    if (run)
        run->run->awaits_input = jobs.more;
    *receipt =
        (Receipt){batch->attached || batch->is_array ? id : store_first_job_of(queue->store, id),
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
    add_jobs(queue, group->batch, jobs, &added);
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
