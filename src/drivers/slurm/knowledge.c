#include "drivers/slurm/knowledge.h"

#include <math.h>

#include "drivers/learn/import.h"
#include "drivers/learn/stores.h"
#include "io/store/logged.h"

/* In one cycle, for pending jobs first. A judgement: they take about a tenth of a second. */
#define MOST_PREDICTIONS 10000
/* A pending job is predicted again after this long. A judgement: few like jobs end sooner. */
#define REFRESH_SECONDS 300
/* Past this many ended jobs in memory, all are dropped. A judgement: they take some 200 MB. */
#define MOST_FINISHED_JOBS 2000000
/* A job's state is kept this long after it leaves the queue, to score it. That is longer than
 * sacct may lag. */
#define KEEP_SECONDS 900
/* Overcommit adds one job to a CPU, which at most halves a job's share. */
#define WORST_SLOWDOWN 2

/* A job as sacct will show it. */
typedef struct {
    LoggedJob logged;
    char name[1024];
    char comment[1024];
} Described;

static const LoggedJob *describe(const SlurmJob *job, Described *described)
{
    LoggedJob *logged = &described->logged;
    *logged = logged_blank();
    g_strlcpy(described->name, job->name, sizeof described->name);
    g_strlcpy(described->comment, job->comment, sizeof described->comment);
    logged->user = job->user;
    logged->name = slurm_make_plain(described->name);
    logged->comment = slurm_make_plain(described->comment);
    logged->queue = job->partition;
    logged->limit = job->limit;
    *(job->is_pending ? &logged->cpus_request : &logged->cpus) = job->cpus;
    logged->memory_request = job->memory;
    return logged;
}

Namesakes knowledge_namesakes(const Advisor *advisor, const SlurmJob *job)
{
    Described described;
    return namesakes_of(advisor->namesakes, describe(job, &described));
}

int64_t knowledge_key(const SlurmJob *job, double cpus)
{
    Described described;
    return namesakes_key(describe(job, &described), cpus);
}

JobRequest knowledge_request(const Advisor *advisor, const SlurmJob *job)
{
    Described described;
    double cpus = namesakes_of(advisor->namesakes, describe(job, &described)).cpus;
    described.logged.cpus = cpus;
    described.logged.submit = advisor->state->time;
    return job_request_of_logged(&described.logged);
}

SlurmJobState *knowledge_job(Advisor *advisor, const SlurmJob *job)
{
    void *id = GSIZE_TO_POINTER(strtoul(job->id, NULL, 10));
    SlurmJobState *known = g_hash_table_lookup(advisor->job_states, id);
    if (!known)
        g_hash_table_insert(
            advisor->job_states, id,
            known = g_memdup2(&(SlurmJobState){.safe_seconds = NAN, .counted_seconds = NAN},
                              sizeof(SlurmJobState)));
    known->seen = advisor->state->time;
    return known;
}

/* Unknown with neither an earlier job nor a limit, since nothing should be done on a mere guess. */
static Duration predict(const Advisor *advisor, const JobRequest *request)
{
    Duration duration = job_history_predict(advisor->history, request, NULL);
    duration.is_known = duration.like_jobs || !isnan(request->limit);
    return duration;
}

Duration knowledge_duration(const Advisor *advisor, const SlurmJob *job, Namesakes *namesakes)
{
    JobRequest request = knowledge_request(advisor, job);
    *namesakes = knowledge_namesakes(advisor, job);
    return predict(advisor, &request);
}

bool knowledge_has_slack(const Advisor *advisor, const SlurmJob *job)
{
    Namesakes namesakes;
    Duration duration = knowledge_duration(advisor, job, &namesakes);
    double elapsed = job->is_running ? fmax(0, advisor->state->time - job->start) : 0;
    double left = namesakes_safe_seconds(&namesakes, &duration, elapsed) - elapsed;
    return elapsed + WORST_SLOWDOWN * left <= (isnan(job->limit) ? INFINITY : job->limit);
}

static bool is_due(const Advisor *advisor, const SlurmJob *job, const SlurmJobState *known)
{
    if (!job->is_pending || known->predicted == 0)
        return known->predicted == 0;
    if (advisor->state->time > known->predicted + REFRESH_SECONDS ||
        known->namesakes >= LEAST_NAMESAKES)
        return advisor->state->time > known->predicted + REFRESH_SECONDS;
    return knowledge_namesakes(advisor, job).count > known->namesakes;
}

static gboolean job_is_gone(void *id G_GNUC_UNUSED, void *known, void *now)
{
    return ((const SlurmJobState *)known)->seen + KEEP_SECONDS < *(const double *)now;
}

static gboolean samples_are_old(void *key G_GNUC_UNUSED, void *samples, void *now)
{
    return ((const Samples *)samples)->stale_at < *(const double *)now;
}

void knowledge_refresh(Advisor *advisor)
{
    const GArray *jobs = advisor->state->jobs;
    size_t budget = MOST_PREDICTIONS;
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < jobs->len; i++) {
            const SlurmJob *job = &g_array_index(jobs, SlurmJob, i);
            SlurmJobState *known = job->is_pending == !pass ? knowledge_job(advisor, job) : NULL;
            if (!known || !budget || !is_due(advisor, job, known))
                continue;
            Namesakes namesakes;
            Duration duration = knowledge_duration(advisor, job, &namesakes);
            known->predicted = advisor->state->time;
            known->range = learner_range(&advisor->history->learner, &duration);
            known->safe_seconds = namesakes_safe_seconds(&namesakes, &duration, 0);
            known->counted_seconds = head_start_run_time(&duration, job->limit);
            known->namesakes = namesakes.count;
            budget--;
        }
    }
    g_hash_table_foreach_remove(advisor->job_states, job_is_gone, &advisor->state->time);
    g_hash_table_foreach_remove(advisor->samples, samples_are_old, &advisor->state->time);
}

static void score(Scoreboard *scoreboard, const LoggedJob *job, Range range)
{
    if (isnan(range.seconds))
        return;
    scoreboard->jobs++;
    scoreboard->accuracy += fmin(range.seconds, job->run) / fmax(range.seconds, job->run);
    scoreboard->in_range += range.low <= job->run && job->run <= range.high;
    if (job->limit > 0) {
        scoreboard->limited_jobs++;
        scoreboard->limit_accuracy += fmin(job->limit, job->run) / fmax(job->limit, job->run);
    }
}

/* By what could be said at its submission, so that a restart forgets no overrun. */
static void note_overrun(Advisor *advisor, const FinishedJob *job)
{
    if (job->seconds < overrun_after(0))
        return;
    Duration duration = predict(advisor, &job->request);
    overruns_observe(advisor->overruns, job->request.user,
                     head_start_run_time(&duration, job->request.limit), job->seconds, job->ended);
}

void knowledge_learn(Advisor *advisor, const LoggedJob *job)
{
    FinishedJob finished = finished_job_of_logged(job);
    const SlurmJobState *known =
        g_hash_table_lookup(advisor->job_states, GSIZE_TO_POINTER(strtoul(job->id, NULL, 10)));
    /* A job that came and went between two cycles is scored as it would have been predicted. One
     * from before the advisor began is not scored. */
    if (known && known->predicted > 0) {
        score(&advisor->scoreboard, job, known->range);
    } else if (!known && job->submit >= floor(advisor->opened)) {
        Duration duration = predict(advisor, &finished.request);
        score(&advisor->scoreboard, job, learner_range(&advisor->history->learner, &duration));
    }
    note_overrun(advisor, &finished);
    job_history_trim(advisor->history, MOST_FINISHED_JOBS);
    job_history_learn(advisor->history, &finished);
    namesakes_add(advisor->namesakes, job);
}

void knowledge_load(Advisor *advisor)
{
    if (!advisor->accounting)
        return;
    stores_load_learner(advisor->accounting, &advisor->history->learner);
    g_autoptr(JobLog) log = store_latest_logged(advisor->accounting, IMPORT_TRAINING_JOBS);
    job_history_sort(log);
    for (guint i = 0; i < log->jobs->len; i++) {
        FinishedJob finished = finished_job_of_logged(job_log_at(log, i));
        note_overrun(advisor, &finished);
        job_history_add(advisor->history, &finished);
        namesakes_add(advisor->namesakes, job_log_at(log, i));
    }
}
