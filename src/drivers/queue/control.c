/* What users do to jobs that exist: cancel, retry, pause, resume and move. */

#include "drivers/queue/active.h"
#include "drivers/queue/dependants.h"
#include "drivers/queue/group.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/named_groups.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/spawners.h"
#include "drivers/queue/timers.h"
#include "io/host/clock.h"
#include "io/host/job_files.h"
#include "io/store/batches.h"
#include "io/store/dependencies.h"
#include "io/store/jobs.h"

/* Longer than a client takes to send its next page. */
#define CANCEL_PAUSE_SECONDS 0.5
/* Dependants that a retry brings back at once. Any more follow in later steps. */
#define RETRY_STEP_JOBS 5000

/* The jobs named, each once. */
static GPtrArray *named_jobs(Queue *queue, const Request *request, GError **error)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (char **word = request->ids; word && *word; word++) {
        int64_t id = request_id(*word);
        if (g_hash_table_contains(seen, &id))
            continue;
        Job *job = ledger_named_job(queue, id, error);
        if (!job)
            return NULL;
        g_ptr_array_add(jobs, job);
        g_hash_table_add(seen, &job->id);
    }
    return g_steal_pointer(&jobs);
}

/* Saves changes to jobs that do not run, or takes them back. */
static bool save(Queue *queue, const GPtrArray *jobs, GError **error)
{
    lanes_clear(queue);
    dispatch_soon(queue);
    if (ledger_save(queue, error))
        return true;
    for (guint i = 0; i < jobs->len; i++)
        if (((const Job *)jobs->pdata[i])->state != JOB_RUNNING)
            ledger_forget(queue, jobs->pdata[i]);
    return false;
}

/* An earlier daemon may have done as asked, and gone before it could say so. */
static bool has_obeyed(const Job *job, const Request *request)
{
    return request->number && job->request == request->number;
}

static void cancel_running(Active *active, const Request *request)
{
    bool insists = active->job->cancelling && !has_obeyed(active->job, request);
    active->job->request = request->number;
    active_cancel(active, insists ? ORDER_KILL : ORDER_END);
}

/* From the newest down, so that no job takes the place of one that was cancelled before it. */
static GPtrArray *next_submitted(Queue *queue, const Request *request, Page *page)
{
    GPtrArray *jobs = store_unfinished_submitted(
        queue->store, request->cursor ? request->cursor : INT64_MAX, PAGE_JOBS);
    if (jobs->len == PAGE_JOBS)
        *page = (Page){((const Job *)jobs->pdata[PAGE_JOBS - 1])->id, true};
    return jobs;
}

bool queue_cancel(Queue *queue, const Request *request, ViewSink sink, void *data, Page *page,
                  GError **error)
{
    g_autoptr(GError) unsaved = NULL;
    ledger_save(queue, &unsaved);
    g_autoptr(GPtrArray) jobs =
        request->all ? next_submitted(queue, request, page) : named_jobs(queue, request, error);
    if (!jobs)
        return false;
    queue->cancelling_until =
        page->more || request->more ? clock_steady() + CANCEL_PAUSE_SECONDS : 0;
    g_autoptr(GPtrArray) queued = g_ptr_array_new();
    for (guint i = 0; i < jobs->len; i++) {
        Job *job = jobs->pdata[i];
        if (job->state == JOB_QUEUED)
            g_ptr_array_add(queued, job);
        /* A dependant that the user has cancelled too does not come back with a retry. */
        if (job->state == JOB_CANCELLED && !job->cancelling) {
            job->cancelling = true;
            ledger_note(queue, job);
        }
    }
    if (queued->len && unsaved)
        return error_set(error, ERROR_FAILED, "%s", unsaved->message);
    for (guint i = 0; i < queued->len; i++) {
        ((Job *)queued->pdata[i])->cancelling = true;
        ledger_end(queue, queued->pdata[i], JOB_CANCELLED, NULL);
    }
    if (queued->len && !save(queue, queued, error))
        return false;
    for (guint i = 0; i < queued->len; i++) {
        const Job *job = queued->pdata[i];
        runs_note_end(g_hash_table_lookup(queue->groups, &job->batch), job);
    }
    /* A running job can be ended even on a full disk, which it may well be filling. */
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        Active *active = job->state == JOB_RUNNING ? active_find(queue, job->id) : NULL;
        if (!active)
            continue;
        cancel_running(active, request);
        queue_show(queue, job->id, DETAIL_FACTS, sink, data, NULL);
    }
    ledger_save(queue, NULL);
    dispatch_soon(queue);
    return true;
}

static bool requeue(Store *store, Job *job, const Request *request, GError **error)
{
    /* It may have come back with a job that it runs after. */
    if (job->state == JOB_QUEUED && job->lane < 0)
        return true;
    if (!job_has_ended(job))
        return error_set(error, ERROR_FAILED, "job %" G_GINT64_FORMAT " %s", job->id,
                         job_state_verb((JobState)job->state));
    if (job->lane > 0)
        return error_set(
            error, ERROR_FAILED,
            "job %" G_GINT64_FORMAT " belongs to a `brim run`; repeat that with --resume", job->id);
    /* A job that never ran keeps its time of --at. */
    double retry_at = job->tries ? 0 : job->retry_at;
    job_reset(job);
    job->retry_at = retry_at;
    job->tries = 0;
    job->paused = false;
    job->request = request->number;
    store_save_job(store, job);
    dependants_note(store, job);
    return true;
}

static bool block_again(Store *store, Job *job, GError **error)
{
    int64_t id = dependants_block(store, job);
    store_save_job(store, job);
    if (!id)
        return true;
    JobState state = dependants_state_of(store, id);
    g_autofree char *name = dependants_name(id);
    return error_set(error, ERROR_FAILED, "job %" G_GINT64_FORMAT " runs after %s, which %s; %s",
                     job->id, name,
                     state == JOB_STATES ? "has been removed" : job_state_verb(state),
                     state == JOB_STATES ? "submit it again" : "retry that too");
}

bool queue_retry(Queue *queue, const Request *request, int64_t *dependants, GError **error)
{
    g_autoptr(GPtrArray) jobs =
        ledger_save(queue, error) ? named_jobs(queue, request, error) : NULL;
    if (!jobs)
        return false;
    if (!jobs->len || has_obeyed(jobs->pdata[0], request))
        return true;
    g_autofree int64_t *tries = g_new(int64_t, jobs->len);
    for (guint i = 0; i < jobs->len; i++)
        tries[i] = ((const Job *)jobs->pdata[i])->tries;
    bool is_allowed = true;
    store_begin(queue->store, true);
    for (guint i = 0; is_allowed && i < jobs->len; i++)
        is_allowed = requeue(queue->store, jobs->pdata[i], request, error);
    *dependants = dependants_settle(queue->store, RETRY_STEP_JOBS, &queue->lanes_are_stale);
    for (guint i = 0; is_allowed && i < jobs->len; i++)
        is_allowed = block_again(queue->store, jobs->pdata[i], error);
    if (!is_allowed)
        store_roll_back(queue->store);
    if (!is_allowed || !store_commit(queue->store, error))
        return false;
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        home_remove_job_file(queue->home, job->id, FILE_OUTPUT);
        job_files_remove_tries(queue->home, job->id, tries[i] - job->tries);
    }
    queue->has_unsettled = store_has_unsettled(queue->store);
    spawners_review(queue);
    lanes_clear(queue);
    dispatch_soon(queue);
    return true;
}

static bool pause_queue(Queue *queue, GroupFlow flow, Page *page, GError **error)
{
    bool paused = flow != FLOW_OPEN;
    store_begin(queue->store, true);
    store_set_switch(queue->store, QUEUE_PAUSED_SWITCH, paused);
    store_set_switch(queue->store, QUEUE_DRAINING_SWITCH, flow == FLOW_DRAINING);
    page->more = !paused && store_unpause_jobs(queue->store, PAGE_JOBS) == PAGE_JOBS;
    if (!store_commit(queue->store, error))
        return false;
    queue->paused = paused;
    queue->draining = flow == FLOW_DRAINING;
    g_autoptr(GPtrArray) actives = actives_everywhere(queue);
    for (guint i = 0; i < actives->len; i++) {
        Active *active = actives->pdata[i];
        active->job->paused &= paused;
        active_apply_pause(active);
    }
    lanes_clear(queue);
    dispatch_soon(queue);
    return true;
}

bool queue_pause(Queue *queue, const Request *request, bool paused, Page *page, GError **error)
{
    if (!ledger_save(queue, error))
        return false;
    if (!request->ids || !*request->ids)
        return pause_queue(queue, paused ? FLOW_PAUSED : FLOW_OPEN, page, error);
    g_autoptr(GPtrArray) jobs = named_jobs(queue, request, error);
    for (guint i = 0; jobs && i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        if (job_has_ended(job))
            return error_set(error, ERROR_FAILED, "job %" G_GINT64_FORMAT " has ended", job->id);
    }
    if (!jobs)
        return false;
    if (queue->paused && !queue->draining && !paused)
        return error_set(error, ERROR_FAILED,
                         "the whole queue is paused; `brim resume` with no id lifts that");
    for (guint i = 0; i < jobs->len; i++) {
        Job *job = jobs->pdata[i];
        job->paused = paused;
        ledger_note(queue, job);
        Active *active = job->state == JOB_RUNNING ? active_find(queue, job->id) : NULL;
        if (active)
            active_apply_pause(active);
    }
    return save(queue, jobs, error);
}

bool queue_drain(Queue *queue, GError **error)
{
    return ledger_save(queue, error) && pause_queue(queue, FLOW_DRAINING, &(Page){0}, error);
}

bool queue_set_group(Queue *queue, const NamedGroup *change, GError **error)
{
    if (!change->name || change->flow > FLOW_PAUSED)
        return error_set(error, ERROR_USAGE, "the request makes no sense");
    NamedGroup *named = named_group_find(queue, change->name);
    NamedGroup changed = {named->name, change->limit < 0 ? named->limit : change->limit,
                          change->flow < 0 ? named->flow : change->flow};
    store_begin(queue->store, true);
    store_save_named_group(queue->store, &changed);
    if (!store_commit(queue->store, error))
        return false;
    *named = changed;
    g_autoptr(GPtrArray) actives = actives_everywhere(queue);
    for (guint i = 0; i < actives->len; i++)
        active_apply_pause(actives->pdata[i]);
    lanes_clear(queue);
    dispatch_soon(queue);
    return true;
}

static int in_name_order(const void *a, const void *b)
{
    return strcmp((*(NamedGroup *const *)a)->name, (*(NamedGroup *const *)b)->name);
}

GPtrArray *queue_named_groups(const Queue *queue)
{
    GPtrArray *groups = g_ptr_array_new();
    g_autoptr(GList) all = g_hash_table_get_values(queue->named_groups);
    for (const GList *node = all; node; node = node->next) {
        NamedGroup *named = node->data;
        if (named->limit || named->flow)
            g_ptr_array_add(groups, named);
    }
    g_ptr_array_sort(groups, in_name_order);
    return groups;
}

static void move_job(Queue *queue, const Job *job, int64_t key, bool only_stranded)
{
    g_autoptr(Batch) batch = store_batch(queue->store, job->batch);
    const Spawner *before = batch ? spawners_find(queue, batch->surroundings) : NULL;
    if (!batch || batch->surroundings == key || job->state != JOB_QUEUED ||
        (only_stranded && !(before && before->is_stranded)))
        return;
    batch->surroundings = key;
    store_move_batch(queue->store, batch, batch_lane(batch));
}

bool queue_move(Queue *queue, const Request *request, const Surroundings *caller, Page *page,
                GError **error)
{
    if (!ledger_save(queue, error))
        return false;
    bool by_name = request->ids && *request->ids;
    g_autoptr(GPtrArray) jobs =
        by_name ? named_jobs(queue, request, error) : next_submitted(queue, request, page);
    for (guint i = 0; by_name && jobs && i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        if (job->state != JOB_QUEUED || job->lane > 0)
            return error_set(error, ERROR_FAILED,
                             "job %" G_GINT64_FORMAT " is not a submitted job that waits", job->id);
    }
    if (!jobs)
        return false;
    store_begin(queue->store, true);
    spawners_save(spawners_meet(queue, caller));
    for (guint i = 0; i < jobs->len; i++)
        move_job(queue, jobs->pdata[i], caller->key, !by_name);
    if (!store_commit(queue->store, error))
        return false;
    lanes_clear(queue);
    spawners_review(queue);
    dispatch_soon(queue);
    return true;
}
