#include "drivers/api/run_times.h"

#include <math.h>

#include "drivers/api/decisions.h"
#include "drivers/learn/like_jobs.h"
#include "drivers/learn/query.h"
#include "drivers/learn/recommendation.h"
#include "io/host/clock.h"
#include "io/report/json.h"

/* Bounds that only keep nonsense out: a millisecond or a thousandth of a CPU, and ten years. */
#define LEAST 0.001
#define LONGEST (10 * 365 * 86400.0)
#define MOST_CPUS 1e9
/* The reporter's clock may be ahead by this many seconds, which covers any wrong time zone. */
#define CLOCK_SLACK 86400

#define REQUEST_MEMBERS(job)                                                                       \
    BODY_TEXT("user", &(job).user, false), BODY_TEXT("name", &(job).name, false),                  \
        BODY_TEXT("queue", &(job).queue, false),                                                   \
        BODY_NUMBER("cpus", &(job).cpus, false, LEAST, MOST_CPUS),                                 \
        BODY_NUMBER("limit", &(job).limit, false, LEAST, LONGEST),                                 \
        BODY_NUMBER("memory", &(job).memory_request, false, 0, BODY_MOST_MEMORY)

/* One job from the far future would make all others look stale. */
static double latest_time(void)
{
    return floor(clock_unix()) + CLOCK_SLACK;
}

json_t *run_times_predict(JobStore *job_store, json_t *body, GError **error)
{
    RunTimeQuery query = {.job = logged_blank(), .predictor = &predictor_brim};
    query.job.user = NULL;
    const Member members[] = {REQUEST_MEMBERS(query.job),
                              BODY_NUMBER("submitted", &query.job.submit, false, 0, latest_time()),
                              BODY_NUMBER("elapsed", &query.elapsed, false, 0, LONGEST),
                              {0}};
    g_auto(RunTimeResult) result = {0};
    if (!body_read(body, members, error) || !query_job(job_store, &query, &result, error))
        return NULL;
    Range range = result.range;
    return json_pack("{so so so so so}", "seconds", json_of_real(range.seconds), "low",
                     json_of_real(range.low), "high", json_of_real(range.high), "remaining",
                     json_of_real(result.remaining), "basis", json_of_text(result.basis));
}

json_t *run_times_advise(JobStore *job_store, double risk, json_t *body, GError **error)
{
    LoggedJob job = logged_blank();
    job.user = NULL;
    double count = 1;
    const Member members[] = {
        REQUEST_MEMBERS(job),
        BODY_NUMBER("input_bytes", &job.input_bytes, false, 0, BODY_MOST_MEMORY),
        BODY_NUMBER("count", &count, false, 1, RECOMMENDATION_MOST_COUNT),
        DECISIONS_RISK(&risk),
        {0}};
    if (!body_read(body, members, error))
        return NULL;
    if (!job.user && !*job.name) {
        error_set(error, ERROR_USAGE, "user or name is required");
        return NULL;
    }
    if (!job_store_refresh(job_store, error))
        return NULL;
    g_autoptr(JobLog) log = like_jobs_imported(job_store->store, job.user, job.name);
    if (!job_store_check(job_store, error))
        return NULL;
    job.memory_request = job.memory_request > 0 ? job.memory_request : NAN;
    like_jobs_complete(&job, log);
    g_auto(Recommendation) result = recommend_job(log, &job, (size_t)ceil(count), risk);
    return json_of_fields(recommendation_fields, &result);
}

static bool read_ended(json_t *item, JobLog *log, GError **error)
{
    LoggedJob job = logged_blank();
    double latest = latest_time();
    const Member members[] = {
        BODY_TEXT("id", &job.id, true),
        REQUEST_MEMBERS(job),
        BODY_NUMBER("submitted", &job.submit, true, 0, latest),
        BODY_NUMBER("started", &job.start, false, 0, latest),
        BODY_NUMBER("seconds", &job.run, true, 0, LONGEST),
        BODY_NUMBER("cpu_time", &job.cpu_time, false, 0, MOST_CPUS * LONGEST),
        BODY_NUMBER("peak_memory", &job.memory, false, 0, BODY_MOST_MEMORY),
        BODY_NUMBER("input_bytes", &job.input_bytes, false, 0, BODY_MOST_MEMORY),
        BODY_FLAG("failed", &job.failed),
        BODY_FLAG("out_of_memory", &job.is_out_of_memory),
        BODY_FLAG("timed_out", &job.is_timed_out),
        {0}};
    if (!body_read(item, members, error))
        return false;
    job.failed |= job.is_out_of_memory || job.is_timed_out;
    if (job.run >= LEAST)
        job_log_add(log, &job);
    return true;
}

json_t *run_times_report(JobStore *job_store, json_t *body, GError **error)
{
    json_t *jobs = NULL;
    const Member members[] = {BODY_LIST("jobs", &jobs, true, RUN_TIMES_MOST_REPORTED), {0}};
    if (!body_read(body, members, error))
        return NULL;
    g_autoptr(JobLog) log = job_log_new();
    for (size_t i = 0; i < json_array_size(jobs); i++)
        if (!read_ended(json_array_get(jobs, i), log, error) && !body_blame_item("jobs", i, error))
            return NULL;
    Imported imported;
    if (!job_store_add(job_store, log, &imported, error))
        return NULL;
    return json_pack("{sI sI sI}", "jobs", (json_int_t)imported.jobs, "duplicates",
                     (json_int_t)imported.duplicates, "skipped",
                     (json_int_t)(json_array_size(jobs) - log->jobs->len));
}
