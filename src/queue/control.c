/* What users do to jobs that exist: cancel, retry, pause and resume. */

#include "queue/active.h"
#include "queue/dispatch.h"
#include "queue/group.h"
#include "queue/lanes.h"
#include "queue/ledger.h"
#include "queue/runs.h"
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

static GPtrArray *unfinished_submitted(Queue *queue)
{
    GPtrArray *jobs = store_jobs_after(queue->store, 0, false, INT64_MAX);
    for (guint i = jobs->len; i-- > 0;)
        if (((const Job *)jobs->pdata[i])->lane > 0)
            g_ptr_array_remove_index_fast(jobs, i);
    return jobs;
}

bool queue_cancel(Queue *queue, const Request *request, GError **error)
{
    g_autoptr(GError) unsaved = NULL;
    ledger_save(queue, &unsaved);
    g_autoptr(GPtrArray) jobs =
        request->all ? unfinished_submitted(queue) : named_jobs(queue, request, error);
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
        if (active)
            active_cancel(active, active->job->cancelling ? ORDER_KILL : ORDER_END);
    }
    ledger_save(queue, NULL);
    dispatch_soon(queue);
    return true;
}

static gboolean has_id(const void *job, const void *id)
{
    return ((const Job *)job)->id == *(const int64_t *)id;
}

static bool can_retry(Queue *queue, const Job *job, GPtrArray *retried, GError **error)
{
    if (!job_has_ended(job))
        return error_set(error, ERROR_FAILED, "job %" G_GINT64_FORMAT " %s", job->id,
                         job_state_verb((JobState)job->state));
    if (job->lane > 0)
        return error_set(
            error, ERROR_FAILED,
            "job %" G_GINT64_FORMAT " belongs to a `brim run`; repeat that with --resume", job->id);
    g_autoptr(GArray) needs = store_needs_of(queue->store, job->id);
    for (guint i = 0; i < needs->len; i++) {
        int64_t id = g_array_index(needs, int64_t, i);
        g_autoptr(Job) needed = ledger_job(queue, id);
        if (!needed || (job_has_ended(needed) &&
                        !g_ptr_array_find_with_equal_func(retried, &id, has_id, NULL)))
            return error_set(
                error, ERROR_FAILED,
                "job %" G_GINT64_FORMAT " runs after job %" G_GINT64_FORMAT ", which %s; %s",
                job->id, id, needed ? job_state_verb((JobState)needed->state) : "has been removed",
                needed ? "retry that too" : "submit it again");
    }
    return true;
}

bool queue_retry(Queue *queue, const Request *request, GError **error)
{
    g_autoptr(GPtrArray) jobs =
        ledger_save(queue, error) ? named_jobs(queue, request, error) : NULL;
    if (!jobs)
        return false;
    for (guint i = 0; i < jobs->len; i++)
        if (!can_retry(queue, jobs->pdata[i], jobs, error))
            return false;
    for (guint i = 0; i < jobs->len; i++) {
        Job *job = jobs->pdata[i];
        job_reset(job);
        job->tries = 0;
        job->paused = false;
        ledger_note(queue, job);
    }
    if (!save(queue, jobs, error))
        return false;
    for (guint i = 0; i < jobs->len; i++)
        home_remove_job_file(queue->home, ((const Job *)jobs->pdata[i])->id, FILE_OUTPUT);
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
