#include "drivers/queue/ledger.h"

#include "drivers/learn/calibration.h"
#include "drivers/queue/dependants.h"
#include "io/host/clock.h"
#include "io/host/spares.h"
#include "io/store/batches.h"
#include "io/store/dependencies.h"
#include "io/store/jobs.h"

/* Jobs that one step cancels or unblocks, in a few hundredths of a second. */
#define STEP_JOBS 2000

typedef struct {
    int64_t batch;
    char *reason;
    bool is_done;
} Closing;

static void closing_clear(void *closing)
{
    g_free(((Closing *)closing)->reason);
}

void ledger_open(Queue *queue)
{
    queue->changed =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)job_unref);
    queue->closing = g_array_new(false, false, sizeof(Closing));
    g_array_set_clear_func(queue->closing, closing_clear);
}

void ledger_close(Queue *queue)
{
    spares_dismiss_supervisors();
    spares_remove_records(queue->home);
    g_hash_table_unref(queue->changed);
    g_array_unref(queue->closing);
    g_free(queue->trouble);
}

void ledger_note(Queue *queue, Job *job)
{
    g_hash_table_replace(queue->changed, &job->id, job_ref(job));
}

void ledger_forget(Queue *queue, const Job *job)
{
    g_hash_table_remove(queue->changed, &job->id);
}

void ledger_end(Queue *queue, Job *job, JobState state, const char *reason)
{
    job->state = state;
    job->ended = clock_unix();
    job->paused = false;
    g_free(job->reason);
    job->reason = g_strdup(reason);
    ledger_note(queue, job);
}

void ledger_close_run(Queue *queue, int64_t batch, const char *reason)
{
    g_array_append_vals(queue->closing, &(Closing){batch, g_strdup(reason), false}, 1);
}

bool ledger_is_closing(const Queue *queue, int64_t batch)
{
    for (guint i = 0; i < queue->closing->len; i++)
        if (g_array_index(queue->closing, Closing, i).batch == batch)
            return true;
    return false;
}

bool ledger_is_saved(const Queue *queue)
{
    return !g_hash_table_size(queue->changed) && !queue->closing->len && !queue->has_unsettled;
}

static gboolean cannot_wait(void *id G_GNUC_UNUSED, void *data, void *now)
{
    const Job *job = data;
    bool has_units = job->units && *job->units;
    return !job->is_brief || job->lane < 0 || job->tries != 1 || has_units || job->cancelling ||
           job->paused || (job->state != JOB_RUNNING && job->state != JOB_DONE) ||
           fabs(*(const double *)now - job->started) >= LEDGER_LAG_SECONDS;
}

bool ledger_is_due(const Queue *queue)
{
    return queue->closing->len || queue->has_unsettled || queue->trouble ||
           g_hash_table_find(queue->changed, cannot_wait, &(double){clock_unix()});
}

static bool write_changes(Queue *queue, const GList *jobs, GError **error)
{
    /* A run dies with the machine anyway, so only submitted jobs pay for a sync. */
    bool durable = false;
    for (const GList *node = jobs; node; node = node->next)
        durable |= ((const Job *)node->data)->lane < 0;
    store_begin(queue->store, durable);
    for (const GList *node = jobs; node; node = node->next)
        store_save_job(queue->store, node->data);
    for (const GList *node = jobs; node; node = node->next)
        if (((const Job *)node->data)->lane < 0 && job_has_ended(node->data))
            queue->lanes_are_stale |= dependants_note(queue->store, node->data);
    bool settles = durable || queue->has_unsettled;
    if (settles)
        dependants_settle(queue->store, STEP_JOBS, &queue->lanes_are_stale);
    bool has_unsettled = settles && store_has_unsettled(queue->store);
    for (guint i = 0; i < queue->closing->len; i++) {
        Closing *closing = &g_array_index(queue->closing, Closing, i);
        closing->is_done =
            store_close_run(queue->store, closing->batch, closing->reason, clock_unix(), STEP_JOBS);
    }
    /* What a run teaches is written in lots, which spares brief jobs most of the store's cost. */
    bool with_history = durable || queue->closing->len || history_is_due(queue->history);
    if (with_history)
        history_save(queue->history);
    if (with_history && queue->steps)
        calibration_save(queue->store, CALIBRATION_QUEUE, &queue->calibration);
    if (!store_commit(queue->store, error))
        return false;
    queue->has_unsettled = has_unsettled;
    if (with_history)
        history_saved(queue->history);
    return true;
}

bool ledger_save(Queue *queue, GError **error)
{
    if (ledger_is_saved(queue))
        return true;
    g_autoptr(GList) jobs = g_hash_table_get_values(queue->changed);
    bool any_ended = queue->closing->len || queue->has_unsettled;
    if (!write_changes(queue, jobs, error)) {
        /* Those who wait for a job by name need not wait for room too. */
        queue->listener.jobs_ended(queue->listener.data);
        return false;
    }
    for (const GList *node = jobs; node; node = node->next) {
        const Job *job = node->data;
        if (job->is_brief && job->state == JOB_DONE && job->lane > 0)
            spares_add_record(queue->home, job->id);
        else if (job->state != JOB_RUNNING)
            home_remove_job_file(queue->home, job->id, FILE_RECORD);
        any_ended |= job_has_ended(job);
    }
    g_hash_table_remove_all(queue->changed);
    for (guint i = queue->closing->len; i-- > 0;)
        if (g_array_index(queue->closing, Closing, i).is_done)
            g_array_remove_index(queue->closing, i);
    if (any_ended)
        queue->listener.jobs_ended(queue->listener.data);
    return true;
}

void ledger_hold(Queue *queue, const GError *trouble)
{
    if (!queue->trouble) {
        queue->trouble_since = clock_steady();
        g_printerr("no job can start: %s\n", trouble->message);
    }
    g_free(queue->trouble);
    queue->trouble = g_strdup(trouble->message);
}

bool ledger_save_or_hold(Queue *queue)
{
    g_autoptr(GError) error = NULL;
    if (ledger_save(queue, &error))
        return true;
    ledger_hold(queue, error);
    return false;
}

static Job *in_memory(const Queue *queue, int64_t id)
{
    const Active *active = active_find(queue, id);
    return active ? active->job : g_hash_table_lookup(queue->changed, &id);
}

Job *ledger_job(Queue *queue, int64_t id)
{
    Job *job = in_memory(queue, id);
    return job ? job_ref(job) : store_job(queue->store, id);
}

Job *ledger_latest(const Queue *queue, Job *stored)
{
    Job *changed = g_hash_table_lookup(queue->changed, &stored->id);
    return changed ? changed : stored;
}

Job *ledger_named_job(Queue *queue, int64_t id, GError **error)
{
    Job *job = ledger_job(queue, id);
    if (!job && store_check(queue->store, error))
        error_set(error, ERROR_USAGE, "there is no job %" G_GINT64_FORMAT, id);
    return job;
}
