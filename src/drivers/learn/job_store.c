#include "drivers/learn/job_store.h"

#include <math.h>

#include "base/hash.h"
#include "drivers/learn/stores.h"
#include "io/store/logged.h"

/* Past this many jobs in memory, all are dropped. A judgement: they take some 50 MB. */
#define MOST_KEPT 200000

JobStore *job_store_new(const Home *home)
{
    JobStore *jobs = g_new(JobStore, 1);
    *jobs = (JobStore){.history = job_history_new(),
                       .home = home,
                       .logs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                                     (GDestroyNotify)job_log_destroy)};
    return jobs;
}

void job_store_destroy(JobStore *jobs)
{
    if (!jobs)
        return;
    g_hash_table_unref(jobs->logs);
    job_history_destroy(jobs->history);
    store_destroy(jobs->store);
    g_free(jobs);
}

static bool open_store(JobStore *jobs, StoreRole role, GError **error)
{
    store_destroy(jobs->store);
    jobs->store = stores_open(jobs->home, STORE_ACCOUNTING, role, STORES_PATIENCE, error);
    jobs->can_write = jobs->store && role == STORE_WRITER;
    jobs->is_stale |= jobs->store != NULL;
    return !*error;
}

static void catch_up(JobStore *jobs)
{
    int64_t revision = jobs->store ? store_revision(jobs->store) : 0;
    bool has_changed = jobs->is_stale || revision != jobs->revision;
    if (job_history_trim(jobs->history, has_changed ? 0 : MOST_KEPT))
        g_hash_table_remove_all(jobs->logs);
    if (!has_changed)
        return;
    stores_load_learner(jobs->store, &jobs->history->learner);
    jobs->last_submission = jobs->store ? store_last_submission(jobs->store) : 0;
    jobs->revision = revision;
    jobs->is_stale = false;
}

bool job_store_refresh(JobStore *jobs, GError **error)
{
    if (!jobs->store && !open_store(jobs, STORE_READER, error))
        return false;
    catch_up(jobs);
    return job_store_check(jobs, error);
}

/* The jobs of one name stand in the history as those of a user of their own. */
static int64_t key_of(const char *user, const char *name)
{
    return user ? hash_text(user) : hash_key(hash_number((uint64_t)hash_text(name), 1));
}

const JobLog *job_store_load(JobStore *jobs, const char *user, const char *name, int64_t *key)
{
    *key = key_of(user, name);
    JobLog *log = g_hash_table_lookup(jobs->logs, key);
    if (log)
        return log;
    log = jobs->store && (user || *name)
              ? store_logged_like(jobs->store, user, user ? NULL : name, EVIDENCE_DEPTH)
              : job_log_new();
    job_history_sort(log);
    job_history_replace(jobs->history, *key, log);
    g_hash_table_insert(jobs->logs, g_memdup2(key, sizeof *key), log);
    return log;
}

bool job_store_check(JobStore *jobs, GError **error)
{
    bool is_sound = !jobs->store || store_check(jobs->store, error);
    jobs->is_stale |= !is_sound;
    return is_sound;
}

bool job_store_add(JobStore *jobs, JobLog *ended, Imported *imported, GError **error)
{
    if (!jobs->can_write && !open_store(jobs, STORE_WRITER, error))
        return false;
    *imported = (Imported){0};
    job_history_sort(ended);
    store_begin(jobs->store, true);
    catch_up(jobs);
    for (guint i = 0; i < ended->jobs->len; i++) {
        const LoggedJob *job = job_log_at(ended, i);
        FinishedJob finished = finished_job_of_logged(job);
        job_store_load(jobs, job->user, "", &finished.request.user);
        if (!store_add_logged(jobs->store, job))
            continue;
        imported->jobs++;
        job_history_learn(jobs->history, &finished);
        jobs->last_submission = fmax(jobs->last_submission, floor(job->submit));
    }
    imported->duplicates = ended->jobs->len - imported->jobs;
    for (guint i = 0; imported->jobs && i < ended->jobs->len; i++) {
        g_hash_table_remove(jobs->logs, &(int64_t){key_of(job_log_at(ended, i)->user, "")});
        g_hash_table_remove(jobs->logs, &(int64_t){key_of(NULL, job_log_at(ended, i)->name)});
    }
    if (imported->jobs)
        stores_save_learner(jobs->store, &jobs->history->learner);
    bool is_stored = store_commit(jobs->store, error);
    jobs->is_stale |= !is_stored;
    return is_stored;
}
