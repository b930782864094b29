#include "drivers/learn/like_jobs.h"

#include <math.h>

#include "core/runtime/job_history.h"
#include "drivers/learn/advice.h"
#include "io/store/logged.h"
#include "io/store/runs.h"

/* The most imported jobs to learn from. Judgements: those of a user or a name take a fraction of a
 * second, and everyone's some seconds. */
#define MOST_OF_A_USER 2000
#define MOST_OF_A_NAME 500
#define MOST_OF_ALL 200000

void like_jobs_add_older(JobLog *log, const JobLog *other)
{
    double first = log->jobs->len ? logged_end(job_log_at(log, 0)) : INFINITY;
    for (guint i = 0; i < other->jobs->len; i++)
        if (logged_end(job_log_at(other, i)) < first)
            job_log_add(log, job_log_at(other, i));
    job_history_sort(log);
}

JobLog *like_jobs_imported(Store *store, const char *user, const char *name)
{
    if (!store)
        return job_log_new();
    if (!user && !*name) {
        JobLog *all = store_latest_logged(store, MOST_OF_ALL);
        job_history_sort(all);
        return all;
    }
    g_autoptr(JobLog) latest = user ? NULL : store_logged_like(store, NULL, name, 1);
    if (!user)
        user = latest->jobs->len ? job_log_at(latest, 0)->user : g_get_user_name();
    JobLog *log = store_logged_like(store, user, NULL, MOST_OF_A_USER);
    g_autoptr(JobLog) named = store_logged_like(store, user, name, MOST_OF_A_NAME);
    like_jobs_add_older(log, named);
    return log;
}

/* Runs that differ only in their files have the same numbers, so this differs by their bytes. */
static double input_of(const Signature *signature)
{
    double sum = 0;
    for (size_t i = 0; i < SIGNATURE_SIZES; i++)
        sum += fmax(signature->sizes[i], 0);
    return sum > 0 ? sum : NAN;
}

JobLog *like_jobs_of_command(Store *store, const Signature *signature, LoggedJob *job)
{
    job->user = "";
    job->name = signature->program;
    job->input_bytes = isnan(job->input_bytes) ? input_of(signature) : job->input_bytes;
    JobLog *log = job_log_new();
    /* A run with other numbers may need any amount more, so no looser match will do. */
    g_autoptr(GArray) runs =
        store ? store_like_runs(store, MATCH_SETTINGS, signature->key[MATCH_SETTINGS]) : NULL;
    for (guint i = 0; runs && i < runs->len; i++) {
        const Run *run = &g_array_index(runs, Run, i);
        LoggedJob ran = logged_blank();
        ran.name = job->name;
        ran.run = run->profile.seconds;
        ran.submit = ran.start = run->ended - ran.run;
        ran.cpus_request = run->request;
        ran.cpu_time = run->cpu_time;
        ran.memory = run->peak_memory > 0 ? run->peak_memory : NAN;
        ran.input_bytes = input_of(&run->signature);
        ran.failed = run->outcome != RUN_COMPLETE;
        ran.is_out_of_memory = run->outcome == RUN_KILLED;
        if (ran.run > 0)
            job_log_add(log, &ran);
    }
    job_history_sort(log);
    return log;
}

static const LoggedJob *find_latest(const JobLog *log, const char *user, const char *name)
{
    const LoggedJob *of_kind = NULL;
    for (guint i = log->jobs->len; i-- > 0;) {
        const LoggedJob *job = job_log_at(log, i);
        if (user && !g_str_equal(user, job->user))
            continue;
        if (g_str_equal(name, job->name))
            return job;
        LoggedJob renamed = *job;
        renamed.name = name;
        if (!of_kind && advice_kind_key(&renamed) == advice_kind_key(job))
            of_kind = job;
    }
    return of_kind;
}

static void fill(double *own, double latest)
{
    *own = isnan(*own) ? latest : *own;
}

void like_jobs_complete(LoggedJob *job, const JobLog *log)
{
    const char *user = job->user ? job->user : g_get_user_name();
    const LoggedJob *latest = find_latest(log, user, job->name);
    latest = latest || job->user ? latest : find_latest(log, NULL, job->name);
    job->user = latest ? latest->user : user;
    fill(&job->cpus_request, job->cpus);
    if (!latest)
        return;
    job->queue = *job->queue ? job->queue : latest->queue;
    job->workflow = latest->workflow;
    job->may_count_cache = latest->may_count_cache;
    fill(&job->cpus, latest->cpus);
    fill(&job->cpus_request, latest->cpus_request);
    fill(&job->nodes, latest->nodes);
    fill(&job->gpus, latest->gpus);
    fill(&job->limit, latest->limit);
    fill(&job->memory_request, latest->memory_request);
}
