#include "drivers/queue/dependants.h"

#include "base/request.h"
#include "io/host/clock.h"
#include "io/store/batches.h"
#include "io/store/dependencies.h"
#include "io/store/jobs.h"

void dependants_note(Store *store, const Job *job)
{
    store_save_unsettled(store, &(Unsettled){job->id, job->state, true, 0});
}

int64_t dependants_block(Store *store, Job *job)
{
    g_autoptr(Batch) batch = store_batch(store, job->batch);
    /* A job that it runs after may have succeeded once, and have been retried since. */
    for (char **word = batch ? batch->after : NULL; word && *word; word++) {
        g_autoptr(Job) needed = store_job(store, request_id(*word));
        if (needed && needed->state != JOB_DONE)
            store_add_dependency(store, job->id, needed->id);
    }
    g_autoptr(GArray) needs = store_needs_of(store, job->id);
    job->blocked = needs->len > 0;
    for (guint i = 0; i < needs->len; i++) {
        g_autoptr(Job) needed = store_job(store, g_array_index(needs, int64_t, i));
        if (!needed || (job_has_ended(needed) && needed->state != JOB_DONE))
            return g_array_index(needs, int64_t, i);
    }
    return 0;
}

static void cancel(Store *store, Job *job, const Unsettled *needed)
{
    job->state = JOB_CANCELLED;
    job->ended = clock_unix();
    g_free(job->reason);
    job->reason =
        g_strdup_printf("it was to run after job %" G_GINT64_FORMAT ", which %s", needed->job,
                        needed->has_run ? job_state_verb((JobState)needed->state) : "did not run");
    store_save_job(store, job);
    store_save_unsettled(store, &(Unsettled){job->id, job->state, false, 0});
}

/* One that the user cancelled stays so, as does one that another failure still holds. */
static bool bring_back(Store *store, Job *job)
{
    if (job->state != JOB_CANCELLED || job->cancelling || job->tries ||
        dependants_block(store, job))
        return false;
    job_reset(job);
    store_save_job(store, job);
    dependants_note(store, job);
    return true;
}

/* True if it was queued again. */
static bool follow(Store *store, int64_t id, const Unsettled *needed)
{
    if (needed->state == JOB_DONE) {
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
