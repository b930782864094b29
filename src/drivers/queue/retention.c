/* Removing old jobs, logs and history, in steps so brief that clients hardly wait. */

#include <fcntl.h>
#include <math.h>

#include "drivers/queue/ledger.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/input.h"
#include "io/host/job_files.h"
#include "io/host/log_trim.h"
#include "io/store/batches.h"
#include "io/store/jobs.h"
#include "io/store/runs.h"
#include "io/store/surroundings.h"

/* What is left of a trimmed log. The least still shows how a job began and why it ended. */
#define LEAST_TRIMMED_BYTES ((int64_t)4 << 10)
#define MOST_TRIMMED_BYTES ((int64_t)32 << 20)
#define MOST_HISTORY_ROWS 2000
/* An input that no batch has after so long was left by a `submit` that was killed. */
#define STRAY_INPUT_SECONDS 86400

/* A cursor above 0 is the last job that was looked at. */
enum {
    CURSOR_LOGS = -1,
    CURSOR_HISTORY = -2,
};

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
        for (JobFile file = 0; file < JOB_FILES; file++)
            home_remove_job_file(queue->home, g_array_index(ids, int64_t, i), file);
}

static void remove_jobs(Queue *queue, const GArray *ids, Removed *removed)
{
    remove_files(queue, ids);
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(Job) job = store_job(queue->store, g_array_index(ids, int64_t, i));
        if (!job)
            continue;
        g_autoptr(Batch) batch = job->lane < 0 ? store_batch(queue->store, job->batch) : NULL;
        if (batch && batch->has_input)
            input_remove(queue->home, batch->token);
        job_files_remove_tries(queue->home, job->id,
                               job->logged || job->state != JOB_DONE ? job->tries : 0);
        removed->jobs++;
        removed->logs += job->logged;
        removed->log_bytes += job->log_bytes;
        store_remove_job(queue->store, job);
    }
}

static int64_t remove_old_jobs(Queue *queue, double time, int64_t cursor, Removed *removed)
{
    int64_t last = store_window_end(queue->store, cursor);
    g_autoptr(GArray) due = store_jobs_ended_before(queue->store, time, cursor, last, PAGE_JOBS);
    remove_jobs(queue, due, removed);
    if (due->len == PAGE_JOBS)
        return g_array_index(due, int64_t, PAGE_JOBS - 1);
    return last ? last : CURSOR_LOGS;
}

static int64_t trim_log(Queue *queue, Job *job, int64_t excess, Removed *removed)
{
    int64_t keep = CLAMP(job->log_bytes - excess, LEAST_TRIMMED_BYTES,
                         MIN(job->log_bytes / 2, MOST_TRIMMED_BYTES));
    auto_fd int fd = home_open_job_file(queue->home, job->id, FILE_OUTPUT, O_RDWR);
    int64_t size = fd < 0 ? 0 : log_trim(fd, keep);
    removed->trimmed_logs += size > 0;
    return size;
}

/* The biggest lose their middle first. Only when all are small do whole logs go, oldest first. */
static bool shrink_logs(Queue *queue, double limit, Removed *removed)
{
    int64_t excess = (int64_t)fmax((double)store_log_bytes(queue->store) - limit, 0), moved = 0;
    if (!excess)
        return false;
    g_autoptr(GArray) big = store_biggest_logs(queue->store, 2 * LEAST_TRIMMED_BYTES, PAGE_JOBS);
    bool trims = big->len && limit >= LEAST_TRIMMED_BYTES;
    g_autoptr(GArray) ids = trims ? g_array_ref(big) : store_oldest_logs(queue->store, PAGE_JOBS);
    for (guint i = 0; i < ids->len && excess > 0 && moved < MOST_TRIMMED_BYTES; i++) {
        g_autoptr(Job) job = store_job(queue->store, g_array_index(ids, int64_t, i));
        if (!job)
            return false;
        job_files_remove_tries(queue->home, job->id, job->tries);
        /* Any other output of a run's job has yet to be delivered. */
        int64_t size = trims && job->lane < 0 ? trim_log(queue, job, excess, removed) : 0;
        if (size <= 0) {
            if (job->lane < 0)
                home_remove_job_file(queue->home, job->id, FILE_OUTPUT);
            removed->logs++;
            job->logged = false;
            size = 0;
        }
        removed->log_bytes += job->log_bytes - size;
        excess -= job->log_bytes - size;
        moved += size;
        job->log_bytes = size;
        store_save_job(queue->store, job);
    }
    return excess > 0;
}

static void remove_stray_inputs(Queue *queue, double now)
{
    g_auto(GStrv) tokens = input_tokens_before(queue->home, now - STRAY_INPUT_SECONDS);
    for (char **token = tokens; *token; token++)
        if (!store_batch_of_token(queue->store, *token) && store_check(queue->store, NULL))
            input_remove(queue->home, *token);
}

static Page take_step(Queue *queue, const Retention *retention, int64_t cursor, Removed *removed)
{
    double now = clock_unix();
    if (cursor >= 0)
        return (Page){remove_old_jobs(queue, now - retention->jobs, cursor, removed), true};
    if (cursor == CURSOR_LOGS)
        return (Page){shrink_logs(queue, retention->logs, removed) ? cursor : CURSOR_HISTORY, true};
    if (store_forget_before(queue->store, now - retention->history, MOST_HISTORY_ROWS,
                            &removed->learned_runs))
        return (Page){cursor, true};
    store_drop_unused_surroundings(queue->store);
    return (Page){cursor, false};
}

bool queue_collect(Queue *queue, const Request *request, const Retention *retention,
                   Removed *removed, Page *page, GError **error)
{
    ledger_save(queue, NULL);
    Store *store = queue->store;
    g_autoptr(GArray) named = NULL;
    if (request->ids && *request->ids && !(named = named_ids(queue, request->ids, error)))
        return false;
    *removed = (Removed){0};
    *page = (Page){0};
    store_begin(store, true);
    if (named)
        remove_jobs(queue, named, removed);
    else
        *page = take_step(queue, retention, request->cursor, removed);
    if (!store_commit(store, error))
        return false;
    if (!page->more && retention->forget &&
        !history_forget(queue->history, &removed->learned_runs, &page->more, error))
        return false;
    if (page->more)
        return true;
    if (retention->forget)
        queue->calibration = (RiskController){0};
    remove_stray_inputs(queue, clock_unix());
    history_trim(queue->history);
    store_scrub(store);
    store_release_memory(store);
    return true;
}
