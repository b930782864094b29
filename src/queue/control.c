/* What users do to jobs that exist: cancel, retry, pause and resume. */

#include "queue/active.h"
#include "queue/dispatch.h"
#include "queue/group.h"
#include "queue/lanes.h"
#include "queue/ledger.h"
#include "queue/runs.h"
#include "store/batches.h"
#include "store/jobs.h"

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

bool queue_cancel(Queue *queue, const Request *request, ViewSink sink, void *data, GError **error)
{
    g_autoptr(GError) unsaved = NULL;
    ledger_save(queue, &unsaved);
    g_autoptr(GPtrArray) jobs =
        request->all ? store_unfinished_submitted(queue->store) : named_jobs(queue, request, error);
    if (!jobs)
        return false;
    g_autoptr(GPtrArray) queued = g_ptr_array_new();
    for (guint i = 0; i < jobs->len; i++)
        if (((const Job *)jobs->pdata[i])->state == JOB_QUEUED)
            g_ptr_array_add(queued, jobs->pdata[i]);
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
    if (!job_has_ended(job))
        return error_set(error, ERROR_FAILED, "job %" G_GINT64_FORMAT " %s", job->id,
                         job_state_verb((JobState)job->state));
    if (job->lane > 0)
        return error_set(
            error, ERROR_FAILED,
            "job %" G_GINT64_FORMAT " belongs to a `brim run`; repeat that with --resume", job->id);
    job_reset(job);
    job->tries = 0;
    job->paused = false;
    job->request = request->number;
    store_save_job(store, job);
    return true;
}

/* A job that it runs after may have succeeded once, and have been retried since. */
static bool block_again(Store *store, Job *job, GError **error)
{
    g_autoptr(Batch) batch = store_batch(store, job->batch);
    for (char **word = batch ? batch->after : NULL; word && *word; word++) {
        g_autoptr(Job) needed = store_job(store, request_id(*word));
        if (needed && needed->state != JOB_DONE)
            store_add_dependency(store, job->id, needed->id);
    }
    g_autoptr(GArray) needs = store_needs_of(store, job->id);
    for (guint i = 0; i < needs->len; i++) {
        int64_t id = g_array_index(needs, int64_t, i);
        g_autoptr(Job) needed = store_job(store, id);
        if (!needed || job_has_ended(needed))
            return error_set(
                error, ERROR_FAILED,
                "job %" G_GINT64_FORMAT " runs after job %" G_GINT64_FORMAT ", which %s; %s",
                job->id, id, needed ? job_state_verb((JobState)needed->state) : "has been removed",
                needed ? "retry that too" : "submit it again");
    }
    job->blocked = needs->len > 0;
    store_save_job(store, job);
    return true;
}

bool queue_retry(Queue *queue, const Request *request, GError **error)
{
    g_autoptr(GPtrArray) jobs =
        ledger_save(queue, error) ? named_jobs(queue, request, error) : NULL;
    if (!jobs)
        return false;
    if (!jobs->len || has_obeyed(jobs->pdata[0], request))
        return true;
    bool is_allowed = true;
    store_begin(queue->store, true);
    for (guint i = 0; is_allowed && i < jobs->len; i++)
        is_allowed = requeue(queue->store, jobs->pdata[i], request, error);
    for (guint i = 0; is_allowed && i < jobs->len; i++)
        is_allowed = block_again(queue->store, jobs->pdata[i], error);
    if (!is_allowed)
        store_roll_back(queue->store);
    if (!is_allowed || !store_commit(queue->store, error))
        return false;
    for (guint i = 0; i < jobs->len; i++)
        home_remove_job_file(queue->home, ((const Job *)jobs->pdata[i])->id, FILE_OUTPUT);
    lanes_clear(queue);
    dispatch_soon(queue);
    return true;
}

static bool pause_queue(Queue *queue, bool paused, GError **error)
{
    store_begin(queue->store, true);
    store_set_switch(queue->store, QUEUE_PAUSED_SWITCH, paused);
    if (!paused)
        store_unpause_jobs(queue->store);
    if (!store_commit(queue->store, error))
        return false;
    queue->paused = paused;
    for (guint i = 0; i < queue->actives->len; i++) {
        Active *active = queue->actives->pdata[i];
        active->job->paused &= paused;
        active_apply_pause(active);
    }
    lanes_clear(queue);
    dispatch_soon(queue);
    return true;
}

static bool pause_jobs(Queue *queue, const Request *request, bool paused, GError **error)
{
    if (!ledger_save(queue, error))
        return false;
    if (!request->ids || !*request->ids)
        return pause_queue(queue, paused, error);
    g_autoptr(GPtrArray) jobs = named_jobs(queue, request, error);
    for (guint i = 0; jobs && i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        if (job_has_ended(job))
            return error_set(error, ERROR_FAILED, "job %" G_GINT64_FORMAT " has ended", job->id);
    }
    if (!jobs)
        return false;
    if (queue->paused && !paused)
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

bool queue_pause(Queue *queue, const Request *request, GError **error)
{
    return pause_jobs(queue, request, true, error);
}

bool queue_resume(Queue *queue, const Request *request, GError **error)
{
    return pause_jobs(queue, request, false, error);
}
