#include "base/logged.h"

#include <math.h>

#include "base/order.h"

const Field logged_fields[] = {
    FIELD(LoggedJob, "job", BYTES, id),
    NAMED_FIELD(LoggedJob, BYTES, user),
    NAMED_FIELD(LoggedJob, BYTES, name),
    NAMED_FIELD(LoggedJob, BYTES, queue),
    NAMED_FIELD(LoggedJob, BYTES, account),
    NAMED_FIELD(LoggedJob, BYTES, comment),
    NAMED_FIELD(LoggedJob, REAL, submit),
    NAMED_FIELD(LoggedJob, REAL, start),
    NAMED_FIELD(LoggedJob, REAL, run),
    FIELD(LoggedJob, "time_limit", REAL, limit),
    NAMED_FIELD(LoggedJob, REAL, cpus),
    NAMED_FIELD(LoggedJob, REAL, cpus_request),
    NAMED_FIELD(LoggedJob, REAL, nodes),
    NAMED_FIELD(LoggedJob, REAL, cpu_time),
    NAMED_FIELD(LoggedJob, REAL, memory),
    NAMED_FIELD(LoggedJob, REAL, memory_request),
    NAMED_FIELD(LoggedJob, REAL, input_bytes),
    NAMED_FIELD(LoggedJob, REAL, gpus),
    NAMED_FIELD(LoggedJob, REAL, gpu_use),
    NAMED_FIELD(LoggedJob, INTEGER, workflow),
    NAMED_FIELD(LoggedJob, FLAG, failed),
    NAMED_FIELD(LoggedJob, FLAG, is_out_of_memory),
    NAMED_FIELD(LoggedJob, FLAG, is_timed_out),
    NAMED_FIELD(LoggedJob, FLAG, may_count_cache),
    NAMED_FIELD(LoggedJob, FLAG, is_local),
    NAMED_FIELD(LoggedJob, FLAG, is_command),
    {0},
};

LoggedJob logged_blank(void)
{
    LoggedJob job = {.id = "", .user = "", .name = "", .queue = "", .account = "", .comment = ""};
    fields_set_unknown(logged_fields, &job);
    return job;
}

double logged_start(const LoggedJob *job)
{
    return job->start > job->submit ? job->start : job->submit;
}

double logged_end(const LoggedJob *job)
{
    return logged_start(job) + job->run;
}

double logged_cpus(const LoggedJob *job)
{
    return isnan(job->cpus) ? 1 : ceil(job->cpus);
}

double logged_cpus_asked(const LoggedJob *job)
{
    return job->cpus_request > 0 ? job->cpus_request : job->cpus;
}

/* Fixed-width text ends in + where it was cut. */
static bool texts_agree(const char *a, const char *b)
{
    if (!*a || !*b)
        return true;
    while (*a && *a == *b) {
        a++;
        b++;
    }
    return *a == *b || g_str_equal(a, "+") || g_str_equal(b, "+");
}

static bool is_number(const char *text)
{
    return !text[strspn(text, G_CSET_DIGITS)];
}

bool logged_is_same(const LoggedJob *a, const LoggedJob *b)
{
    /* One log may have a user's number where the other has the name. */
    return a->submit == b->submit && a->run == b->run && !(fabs(a->start - b->start) > 0) &&
           g_str_equal(a->id, b->id) && texts_agree(a->name, b->name) &&
           (texts_agree(a->user, b->user) || is_number(a->user) != is_number(b->user));
}

JobLog *job_log_new(void)
{
    JobLog *log = g_new(JobLog, 1);
    *log = (JobLog){g_array_new(false, false, sizeof(LoggedJob)), g_string_chunk_new(1 << 12)};
    return log;
}

void job_log_add(JobLog *log, const LoggedJob *job)
{
    LoggedJob copy = *job;
    copy.id = g_string_chunk_insert(log->text, job->id);
    copy.user = g_string_chunk_insert_const(log->text, job->user);
    copy.name = g_string_chunk_insert_const(log->text, job->name);
    copy.queue = g_string_chunk_insert_const(log->text, job->queue);
    copy.account = g_string_chunk_insert_const(log->text, job->account);
    copy.comment = g_string_chunk_insert_const(log->text, job->comment);
    g_array_append_val(log->jobs, copy);
}

JobLog *job_log_latest(const JobLog *log, size_t most)
{
    JobLog *latest = job_log_new();
    for (size_t i = log->jobs->len - MIN(log->jobs->len, most); i < log->jobs->len; i++)
        job_log_add(latest, job_log_at(log, i));
    return latest;
}

void job_log_destroy(JobLog *log)
{
    if (!log)
        return;
    g_array_unref(log->jobs);
    g_string_chunk_free(log->text);
    g_free(log);
}

typedef struct {
    double time;
    double cpus;
} CpuChange;

static int by_time_ends_first(const void *first, const void *second)
{
    const CpuChange *a = first, *b = second;
    return a->time != b->time ? compare_numbers(a->time, b->time)
                              : compare_numbers(a->cpus, b->cpus);
}

double job_log_peak_cpus(const JobLog *log)
{
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(CpuChange));
    for (guint i = 0; i < log->jobs->len; i++) {
        const LoggedJob *job = job_log_at(log, i);
        double cpus = logged_cpus(job);
        CpuChange both[] = {{logged_start(job), cpus}, {logged_end(job), -cpus}};
        g_array_append_vals(changes, both, 2);
    }
    g_array_sort(changes, by_time_ends_first);
    double held = 0, peak = 0;
    for (guint i = 0; i < changes->len; i++) {
        held += g_array_index(changes, CpuChange, i).cpus;
        peak = fmax(peak, held);
    }
    return peak;
}

void node_history_arrive(NodeHistory *history, double time, double cpus)
{
    history->first_arrival = history->arrivals > 0 ? fmin(history->first_arrival, time) : time;
    history->last_arrival = fmax(history->last_arrival, time);
    history->arrivals++;
    history->cpus += cpus;
}

void node_history_end(NodeHistory *history, double seconds)
{
    history->ended++;
    history->seconds += seconds;
}
