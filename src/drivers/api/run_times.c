#include "drivers/api/run_times.h"

#include <math.h>

#include "drivers/learn/inquiry.h"
#include "io/host/clock.h"
#include "io/report/json.h"

#define LEAST 0.001
#define LONGEST (10 * 365 * 86400.0)
#define MOST_CPUS 1e9
/* By which the reporter's clock may be ahead. */
#define CLOCK_SLACK 86400

#define ASKED_MEMBERS(job)                                                                         \
    BODY_TEXT("user", &(job).user, false), BODY_TEXT("name", &(job).name, false),                  \
        BODY_TEXT("queue", &(job).queue, false),                                                   \
        BODY_NUMBER("cpus", &(job).cpus, false, LEAST, MOST_CPUS),                                 \
        BODY_NUMBER("limit", &(job).limit, false, LEAST, LONGEST)

json_t *run_times_ask(Casebook *book, json_t *body, GError **error)
{
    Inquiry inquiry = {.job = logged_blank(), .predictor = &predictor_brim};
    inquiry.job.user = NULL;
    const Member members[] = {ASKED_MEMBERS(inquiry.job),
                              BODY_NUMBER("elapsed", &inquiry.elapsed, false, 0, LONGEST),
                              {0}};
    g_auto(Answer) answer = {0};
    if (!body_read(body, members, error) || !inquiry_in_book(book, &inquiry, &answer, error))
        return NULL;
    Range range = answer.range;
    return json_pack("{so so so so so}", "seconds", json_of_real(range.seconds), "low",
                     json_of_real(range.low), "high", json_of_real(range.high), "remaining",
                     json_of_real(answer.remaining), "basis", json_of_text(answer.basis));
}

static bool read_ended(json_t *item, JobLog *log, GError **error)
{
    LoggedJob job = logged_blank();
    /* One job from the far future would make all others look stale. */
    double latest = floor(clock_unix()) + CLOCK_SLACK;
    const Member members[] = {BODY_TEXT("id", &job.id, true),
                              ASKED_MEMBERS(job),
                              BODY_NUMBER("submitted", &job.submit, true, 0, latest),
                              BODY_NUMBER("started", &job.start, false, 0, latest),
                              BODY_NUMBER("seconds", &job.run, true, 0, LONGEST),
                              BODY_NUMBER("cpu_time", &job.cpu_time, false, 0, MOST_CPUS * LONGEST),
                              BODY_NUMBER("peak_memory", &job.memory, false, 0, BODY_MOST_MEMORY),
                              BODY_FLAG("failed", &job.failed),
                              {0}};
    if (!body_read(item, members, error))
        return false;
    if (job.run >= LEAST)
        job_log_add(log, &job);
    return true;
}

json_t *run_times_report(Casebook *book, json_t *body, GError **error)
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
    if (!casebook_add(book, log, &imported, error))
        return NULL;
    return json_pack("{sI sI sI}", "jobs", (json_int_t)imported.jobs, "duplicates",
                     (json_int_t)imported.duplicates, "skipped",
                     (json_int_t)(json_array_size(jobs) - log->jobs->len));
}
