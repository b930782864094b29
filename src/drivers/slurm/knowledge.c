#include "drivers/slurm/knowledge.h"

#include <math.h>

#define MOST_PREDICTIONS 10000
#define REFRESH_SECONDS 300
#define MEMO_SECONDS 900
#define SAFE_FACTOR 1.2
/* An extra layer at most halves a job's share. */
#define WORST_SLOWDOWN 2

JobRequest knowledge_request(const Advisor *advisor, const SlurmJob *job)
{
    LoggedJob logged = logged_blank();
    logged.user = job->user;
    char name[1024];
    g_strlcpy(name, job->name, sizeof name);
    logged.name = slurm_make_plain(name);
    logged.queue = job->partition;
    logged.submit = advisor->state->time;
    logged.limit = job->limit;
    logged.cpus = job->cpus;
    logged.memory_request = job->memory;
    return job_request_of_logged(&logged);
}

Memo *knowledge_memo(Advisor *advisor, const SlurmJob *job)
{
    void *id = GSIZE_TO_POINTER(strtoul(job->id, NULL, 10));
    Memo *memo = g_hash_table_lookup(advisor->memos, id);
    if (!memo)
        g_hash_table_insert(advisor->memos, id,
                            memo = g_memdup2(&(Memo){.safe_seconds = NAN}, sizeof(Memo)));
    memo->seen = advisor->state->time;
    return memo;
}

Duration knowledge_duration(const Advisor *advisor, const SlurmJob *job, Namesakes *namesakes)
{
    JobRequest ask = knowledge_request(advisor, job);
    *namesakes = track_record_namesakes(advisor->record, &ask);
    return track_record_predict(advisor->record, &ask);
}

/* The whole of a run that has lasted this long: more than any like job took. A high point of the
 * distribution would not do, since with few jobs to go by that is the limit itself. */
static double safe_seconds(const Duration *duration, const Namesakes *namesakes, double elapsed)
{
    double seconds = elapsed + duration_left(duration, elapsed, 0.5);
    for (size_t i = 0; i < namesakes->count; i++)
        seconds = fmax(seconds, namesakes->seconds[i]);
    return namesakes->count >= LEAST_NAMESAKES ? SAFE_FACTOR * seconds : NAN;
}

bool knowledge_has_slack(const Advisor *advisor, const SlurmJob *job)
{
    Namesakes namesakes;
    Duration duration = knowledge_duration(advisor, job, &namesakes);
    double elapsed = job->is_running ? fmax(0, advisor->state->time - job->start) : 0;
    double left = safe_seconds(&duration, &namesakes, elapsed) - elapsed;
    return elapsed + WORST_SLOWDOWN * left <= (isnan(job->limit) ? INFINITY : job->limit);
}

static bool is_due(const Advisor *advisor, const SlurmJob *job, const Memo *memo)
{
    if (!job->is_pending || memo->predicted == 0)
        return memo->predicted == 0;
    if (advisor->state->time > memo->predicted + REFRESH_SECONDS ||
        memo->namesakes >= LEAST_NAMESAKES)
        return advisor->state->time > memo->predicted + REFRESH_SECONDS;
    JobRequest ask = knowledge_request(advisor, job);
    return track_record_namesakes(advisor->record, &ask).count > memo->namesakes;
}

static gboolean memo_is_old(void *id G_GNUC_UNUSED, void *memo, void *now)
{
    return ((const Memo *)memo)->seen + MEMO_SECONDS < *(const double *)now;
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
            Memo *memo = job->is_pending == !pass ? knowledge_memo(advisor, job) : NULL;
            if (!memo || !budget || !is_due(advisor, job, memo))
                continue;
            Namesakes namesakes;
            Duration duration = knowledge_duration(advisor, job, &namesakes);
            memo->predicted = advisor->state->time;
            memo->range = learner_range(track_record_learner(advisor->record), &duration);
            memo->safe_seconds = safe_seconds(&duration, &namesakes, 0);
            memo->namesakes = namesakes.count;
            budget--;
        }
    }
    g_hash_table_foreach_remove(advisor->memos, memo_is_old, &advisor->state->time);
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

void knowledge_learn(Advisor *advisor, const LoggedJob *job)
{
    Range range = track_record_learn(advisor->record, job);
    const Memo *memo =
        g_hash_table_lookup(advisor->memos, GSIZE_TO_POINTER(strtoul(job->id, NULL, 10)));
    /* History is not scored: the learner has seen jobs that ended after it was submitted. */
    if (memo && memo->predicted > 0)
        score(&advisor->scoreboard, job, memo->range);
    else if (!memo && job->submit >= floor(advisor->opened))
        score(&advisor->scoreboard, job, range);
}
