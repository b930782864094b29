#include "core/runtime/job_history.h"

#include "base/order.h"

/* The deviation of log time among like jobs, before any are seen. Chosen on the public logs. */
#define PRIOR_DEVIATION 0.15
/* A user's entry, with what a caller keeps beside it, takes about the memory of this many jobs. */
#define USER_SIZE 32

JobHistory *job_history_new(void)
{
    JobHistory *history = g_new0(JobHistory, 1);
    learner_init(&history->learner);
    history->users =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_array_unref);
    return history;
}

void job_history_destroy(JobHistory *history)
{
    if (history)
        g_hash_table_unref(history->users);
    g_free(history);
}

static int by_end(const void *first, const void *second)
{
    const LoggedJob *a = first, *b = second;
    int order = compare_numbers(logged_end(a), logged_end(b));
    return order ? order : compare_numbers(a->submit, b->submit);
}

void job_history_sort(JobLog *log)
{
    g_array_sort(log->jobs, by_end);
}

static GArray *jobs_of(JobHistory *history, int64_t user)
{
    GArray *jobs = g_hash_table_lookup(history->users, &user);
    if (!jobs) {
        jobs = g_array_new(false, false, sizeof(FinishedJob));
        g_hash_table_insert(history->users, g_memdup2(&user, sizeof user), jobs);
        history->size += USER_SIZE;
    }
    return jobs;
}

static void keep_newest(JobHistory *history, GArray *jobs, guint count)
{
    history->size -= jobs->len - count;
    g_array_remove_range(jobs, 0, jobs->len - count);
}

void job_history_add(JobHistory *history, const FinishedJob *job)
{
    GArray *jobs = jobs_of(history, job->request.user);
    /* Old jobs go in batches, so that the rest are seldom moved. */
    if (jobs->len >= EVIDENCE_DEPTH * 5 / 4)
        keep_newest(history, jobs, EVIDENCE_DEPTH);
    guint place = jobs->len;
    while (place && g_array_index(jobs, FinishedJob, place - 1).ended > job->ended)
        place--;
    g_array_insert_vals(jobs, place, job, 1);
    history->size++;
}

void job_history_replace(JobHistory *history, int64_t user, const JobLog *log)
{
    keep_newest(history, jobs_of(history, user), 0);
    for (guint i = 0; i < log->jobs->len; i++) {
        FinishedJob job = finished_job_of_logged(job_log_at(log, i));
        job.request.user = user;
        job_history_add(history, &job);
    }
}

bool job_history_trim(JobHistory *history, size_t most)
{
    if (history->size <= most)
        return false;
    g_hash_table_remove_all(history->users);
    history->size = 0;
    return true;
}

Duration job_history_predict(const JobHistory *history, const JobRequest *request,
                             Candidates *candidates)
{
    Evidence evidence = {.deviation = PRIOR_DEVIATION, .may_guess = true};
    const GArray *jobs = g_hash_table_lookup(history->users, &request->user);
    if (jobs && jobs->len) {
        evidence.count = MIN(jobs->len, EVIDENCE_DEPTH);
        evidence.ended = &g_array_index(jobs, FinishedJob, jobs->len - evidence.count);
    }
    while (evidence.count && evidence.ended[evidence.count - 1].ended > request->submit)
        evidence.count--;
    Candidates own;
    return learner_predict(&history->learner, request, &evidence, candidates ? candidates : &own);
}

void job_history_learn(JobHistory *history, const FinishedJob *job)
{
    Candidates candidates;
    Duration duration = job_history_predict(history, &job->request, &candidates);
    learner_learn(&history->learner, &candidates, &duration, job->seconds);
    job_history_add(history, job);
}
