#include "apps/cli/advise/question.h"

#include "core/runtime/job_history.h"
#include "drivers/learn/like_jobs.h"
#include "drivers/learn/stores.h"
#include "drivers/slurm/recent_jobs.h"
#include "io/formats/accounting.h"

static void take(const JobSink *sink, const LoggedJob *job)
{
    job_log_add(sink->target, job);
}

/* Logs may overlap, and a job that is counted twice would make the advice too sure. */
static JobLog *without_duplicates(const JobLog *log)
{
    JobLog *distinct = job_log_new();
    g_autoptr(GHashTable) latest = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < log->jobs->len; i++) {
        const LoggedJob *job = job_log_at(log, i), *other = g_hash_table_lookup(latest, job->id);
        if (!other || !logged_is_same(job, other))
            job_log_add(distinct, job);
        g_hash_table_insert(latest, (char *)job->id, (LoggedJob *)job);
    }
    return distinct;
}

static JobLog *read_logs(Question *question, GError **error)
{
    g_autoptr(JobLog) log = job_log_new();
    JobSink sink = {.reading = &question->input.reading, .take = take, .target = log};
    for (guint i = 0; i < question->logs->len; i++)
        if (!accounting_read(&sink, question->logs->pdata[i], error))
            return NULL;
    job_history_sort(log);
    return question->logs->len > 1 ? without_duplicates(log) : g_steal_pointer(&log);
}

static JobLog *read_sacct(Question *question, JobLog **found, GError **error)
{
    RecentJobs which = {.user = question->job.user, .seconds = question->since};
    if (!question->id)
        return recent_jobs_read(&which, &question->input.reading, error);
    const RecentJobs by_id = {.job = question->id};
    g_auto(Reading) of_all = {.keeps_unended = true}, of_ended = {0};
    if (!(*found = recent_jobs_read(&by_id, &of_all, error)))
        return NULL;
    if (!(*found)->jobs->len) {
        error_set(error, ERROR_USAGE, "sacct shows you no job %s", question->id);
        return NULL;
    }
    which.user = job_log_at(*found, 0)->user;
    g_autoptr(JobLog) log = recent_jobs_read(&which, &question->input.reading, error);
    /* It may have ended before the span that is read. */
    g_autoptr(JobLog) ended = log ? recent_jobs_read(&by_id, &of_ended, error) : NULL;
    if (!ended)
        return NULL;
    like_jobs_add_older(log, ended);
    return g_steal_pointer(&log);
}

static JobLog *read_imported(const Question *question, GError **error)
{
    g_autoptr(Home) home = home_open(error);
    g_autoptr(Store) store =
        home ? stores_open(home, STORE_ACCOUNTING, STORE_READER, STORES_PATIENCE, error) : NULL;
    if (!store && !*error)
        error_set(error, ERROR_USAGE, "%sno job has been imported; name a log to learn from",
                  recent_jobs_are_available() ? "" : "there is no sacct here, and ");
    if (!store)
        return NULL;
    g_autoptr(JobLog) log = like_jobs_imported(store, question->job.user, question->job.name);
    return store_check(store, error) ? g_steal_pointer(&log) : NULL;
}

static JobLog *find_id(const JobLog *log, const char *id, GError **error)
{
    g_autoptr(JobLog) found = job_log_new();
    size_t length = strlen(id);
    for (guint i = 0; i < log->jobs->len; i++) {
        const LoggedJob *job = job_log_at(log, i);
        if (!strncmp(job->id, id, length) && strchr("_[+", job->id[length]))
            job_log_add(found, job);
    }
    if (found->jobs->len)
        return g_steal_pointer(&found);
    error_set(error, ERROR_USAGE, "no ended job has the id %s", id);
    return NULL;
}

JobLog *question_read_jobs(Question *question, JobLog **found, GError **error)
{
    if (question->source == FROM_SACCT)
        return read_sacct(question, found, error);
    g_autoptr(JobLog) log =
        question->source == FROM_LOGS ? read_logs(question, error) : read_imported(question, error);
    if (log && question->id && !(*found = find_id(log, question->id, error)))
        return NULL;
    return g_steal_pointer(&log);
}
