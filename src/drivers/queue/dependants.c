#include "drivers/queue/dependants.h"

#include "base/request.h"
#include "drivers/queue/hooks.h"
#include "io/host/clock.h"
#include "io/store/batches.h"
#include "io/store/dependencies.h"
#include "io/store/jobs.h"

/* A batch fails only once all of its jobs have ended. */
static JobState state_of_batch(Store *store, const Batch *batch)
{
    if (batch->is_open || store_last_job_of(store, batch->id, STATES_ALL & ~STATES_ENDED))
        return JOB_QUEUED;
    if (store_last_job_of(store, batch->id, STATES_FAILED))
        return JOB_FAILED;
    return store_last_job_of(store, batch->id, STATE_BIT(JOB_CANCELLED)) ? JOB_CANCELLED : JOB_DONE;
}

JobState dependants_state_of(Store *store, int64_t need)
{
    g_autoptr(Batch) batch = need < 0 ? store_batch(store, -need) : NULL;
    g_autoptr(Job) job = need > 0 ? store_job(store, need) : NULL;
    return batch ? state_of_batch(store, batch) : job ? (JobState)job->state : JOB_STATES;
}

char *dependants_name(int64_t need)
{
    return g_strdup_printf("%s%" G_GINT64_FORMAT, need < 0 ? "batch b" : "job ", ABS(need));
}

static bool note(Store *store, const Job *job, bool has_run)
{
    store_save_unsettled(store, &(Unsettled){job->id, job->state, has_run, 0});
    g_autoptr(Batch) batch = store_batch(store, job->batch);
    if (!batch || !(batch->hook || batch->job_hook || store_is_needed(store, -batch->id)))
        return false;
    JobState state = state_of_batch(store, batch);
    if (state != JOB_QUEUED || job->state == JOB_QUEUED)
        store_save_unsettled(store, &(Unsettled){-batch->id, state, true, 0});
    return hooks_note(store, batch, job, state);
}

bool dependants_note(Store *store, const Job *job)
{
    return note(store, job, true);
}

static void add_needs(Store *store, const Job *job, char *const *words, bool any_end)
{
    for (; words && *words; words++) {
        JobState state = dependants_state_of(store, request_need(*words));
        if (state <= JOB_RUNNING || (!any_end && state != JOB_DONE && state != JOB_STATES))
            store_add_dependency(store, job->id, request_need(*words), any_end);
    }
}

int64_t dependants_block(Store *store, Job *job)
{
    g_autoptr(Batch) batch = store_batch(store, job->batch);
    /* A job that it runs after may have succeeded once, and have been retried since. */
    add_needs(store, job, batch ? batch->after : NULL, false);
    add_needs(store, job, batch ? batch->after_any : NULL, true);
    g_autoptr(GArray) needs = store_needs_of(store, job->id);
    job->blocked = needs->len > 0;
    for (guint i = 0; i < needs->len; i++) {
        int64_t need = g_array_index(needs, int64_t, i);
        if (dependants_state_of(store, need) > JOB_DONE &&
            !store_takes_any_end(store, job->id, need))
            return need;
    }
    return 0;
}

void dependants_cancel(Job *job, int64_t need, const char *verb)
{
    g_autofree char *name = dependants_name(need);
    job->state = JOB_CANCELLED;
    job->ended = clock_unix();
    g_free(job->reason);
    job->reason = g_strdup_printf("it was to run after %s, which %s", name, verb);
}

static void cancel(Store *store, Job *job, const Unsettled *needed)
{
    dependants_cancel(job, needed->job,
                      needed->has_run ? job_state_verb((JobState)needed->state) : "did not run");
    store_save_job(store, job);
    note(store, job, false);
}

/* One that the user cancelled stays so, as does one that another failure still holds. */
static bool bring_back(Store *store, Job *job)
{
    if (job->state != JOB_CANCELLED || job->cancelling || job->tries ||
        dependants_block(store, job))
        return false;
    double retry_at = job->retry_at;
    job_reset(job);
    job->retry_at = retry_at;
    store_save_job(store, job);
    dependants_note(store, job);
    return true;
}

/* True if it was queued again. */
static bool follow(Store *store, int64_t id, const Unsettled *needed)
{
    if (needed->state == JOB_DONE ||
        (needed->state != JOB_QUEUED && store_takes_any_end(store, id, needed->job))) {
        store_remove_dependency(store, id, needed->job);
        return false;
    }
    g_autoptr(Job) job = store_job(store, id);
    if (job && needed->state != JOB_QUEUED && job->state == JOB_QUEUED)
        cancel(store, job, needed);
    return job && needed->state == JOB_QUEUED && bring_back(store, job);
}

int64_t dependants_settle(Store *store, int64_t most, bool *has_changed)
{
    int64_t brought_back = 0;
    for (Unsettled needed; most > 0 && store_take_unsettled(store, &needed);) {
        g_autoptr(GArray) ids = store_dependants_of(store, needed.job, needed.after, most);
        for (guint i = 0; i < ids->len; i++) {
            needed.after = g_array_index(ids, int64_t, i);
            brought_back += follow(store, needed.after, &needed);
        }
        if (ids->len == most)
            store_save_unsettled(store, &needed);
        most -= MAX(ids->len, 1);
        *has_changed = true;
    }
    return brought_back;
}
