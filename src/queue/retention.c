/* Removing old jobs, logs and history. */

#include "host/clock.h"
#include "queue/ledger.h"
#include "store/jobs.h"
#include "store/runs.h"

/* Few enough that clients hardly wait. */
#define PORTION 5000

static GArray *named_ids(Queue *queue, char *const *words, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    for (; *words; words++) {
        g_autoptr(Job) job = ledger_named_job(queue, request_id(*words), error);
        if (!job)
            return NULL;
        const Group *group = g_hash_table_lookup(queue->groups, &job->batch);
        if (!job_has_ended(job) || (group && group->run)) {
            error_set(error, ERROR_FAILED, "job %s %s; cancel it first", *words,
                      job_has_ended(job) ? "is part of a run that goes on" : "has not ended");
            return NULL;
        }
        g_array_append_val(ids, job->id);
    }
    return g_steal_pointer(&ids);
}

/* Files go first, which makes room on a full disk for the change to the store. */
static void remove_files(Queue *queue, const GArray *ids)
{
    for (guint i = 0; i < ids->len; i++)
        for (JobFile file = FILE_OUTPUT; file <= FILE_RECORD; file++)
            home_remove_job_file(queue->home, g_array_index(ids, int64_t, i), file);
}

static void remove_jobs(Queue *queue, const GArray *ids, bool only_logs, Removed *removed)
{
    remove_files(queue, ids);
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(Job) job = store_job(queue->store, g_array_index(ids, int64_t, i));
        if (!job)
            continue;
        removed->logs += job->logged;
        removed->log_bytes += job->logged ? job->output_bytes : 0;
        removed->jobs += !only_logs;
        job->logged = false;
        if (only_logs)
            store_save_job(queue->store, job);
        else
            store_remove_job(queue->store, job);
    }
}

bool queue_collect(Queue *queue, char *const *ids, const Retention *retention, Removed *removed,
                   GError **error)
{
    ledger_save(queue, NULL);
    Store *store = queue->store;
    double now = clock_unix();
    bool by_name = ids && *ids;
    g_autoptr(GArray) due = by_name
                                ? named_ids(queue, ids, error)
                                : store_jobs_ended_before(store, now - retention->jobs, PORTION);
    if (!due)
        return false;
    *removed = (Removed){0};
    store_begin(store, true);
    remove_jobs(queue, due, false, removed);
    if (!by_name) {
        g_autoptr(GArray) excess = store_logs_beyond(store, retention->logs, PORTION);
        remove_jobs(queue, excess, true, removed);
        removed->learned_runs = store_forget_before(store, now - retention->history);
    }
    if (!store_commit(store, error))
        return false;
    if (retention->forget && !history_forget(queue->history, &removed->learned_runs, error))
        return false;
    history_trim(queue->history);
    store_scrub(store);
    store_release_memory(store);
    return true;
}
