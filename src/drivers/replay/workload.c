#include "drivers/replay/workload.h"

#include <math.h>

#include "base/order.h"
#include "drivers/learn/timeline.h"
#include "io/formats/accounting.h"
#include "io/formats/text.h"

static void take(const JobSink *sink, const LoggedJob *job)
{
    Workload *workload = sink->target;
    workload->has_limits |= !isnan(job->limit);
    if (workload->log->jobs->len <= WORKLOAD_MOST_JOBS)
        job_log_add(workload->log, job);
}

/* Orders jobs by id, run time and start, with an unknown start first. No two jobs compare equal, so
 * that a tree keeps them all. */
static int by_identity(const void *first, const void *second)
{
    const LoggedJob *a = first, *b = second;
    int order = strcmp(a->id, b->id);
    order = order ? order : compare_numbers(a->run, b->run);
    return order ? order : fmax(a->start, -1) > fmax(b->start, -1) ? 1 : -1;
}

/* Whether the tree has this job among those with that start. A start of NAN searches the jobs with
 * no start, or all jobs if this one has none. */
static bool is_among(GTree *jobs, const LoggedJob *job, double start)
{
    LoggedJob first = {.id = job->id, .run = job->run, .start = start};
    for (GTreeNode *node = g_tree_lower_bound(jobs, &first); node; node = g_tree_node_next(node)) {
        const LoggedJob *other = g_tree_node_key(node);
        if (!g_str_equal(other->id, job->id) || other->run != job->run ||
            (!isnan(job->start) && fmax(other->start, -1) != fmax(start, -1)))
            break;
        if (logged_is_same(other, job))
            return true;
    }
    return false;
}

static void drop_unscored(Workload *workload, bool needs_limits, Reading *reading)
{
    LoggedJob *jobs = (LoggedJob *)workload->log->jobs->data;
    g_autoptr(GTree) of_this_moment = g_tree_new(by_identity);
    guint kept = 0;
    for (guint i = 0; i < workload->log->jobs->len; i++) {
        if (kept && jobs[i].submit != jobs[kept - 1].submit)
            g_tree_remove_all(of_this_moment);
        if (needs_limits && workload->has_limits && isnan(jobs[i].limit)) {
            reading_skip(reading, "no time limit, in a log that has limits", NULL, 0);
        } else if (logged_cpus(&jobs[i]) > workload->processors) {
            reading_skip(reading, "more processors than the machine has", NULL, 0);
        } else if (is_among(of_this_moment, &jobs[i], jobs[i].start) ||
                   is_among(of_this_moment, &jobs[i], NAN)) {
            reading_skip(reading, "a job that is listed twice", NULL, 0);
        } else {
            jobs[kept] = jobs[i];
            g_tree_insert(of_this_moment, &jobs[kept++], NULL);
        }
    }
    g_array_set_size(workload->log->jobs, kept);
}

typedef struct {
    guint end;    /* the index after this file's last job */
    double epoch; /* NAN if it does not say */
} Part;

/* Puts all files on the clock that starts first. */
static void align_clocks(JobLog *log, const Part *parts, size_t count)
{
    double first = NAN;
    for (size_t i = 0; i < count; i++)
        first = fmin(first, parts[i].epoch);
    LoggedJob *jobs = (LoggedJob *)log->jobs->data;
    for (size_t i = 0, job = 0; i < count; i++) {
        for (double shift = fmax(parts[i].epoch - first, 0); job < parts[i].end; job++) {
            jobs[job].submit += shift;
            jobs[job].start += shift;
        }
    }
}

static bool read_logs(Workload *workload, char *const *paths, double processors, bool needs_limits,
                      Reading *reading, GError **error)
{
    *workload = (Workload){job_log_new(), processors, false};
    JobSink sink = {.reading = reading, .take = take, .target = workload};
    size_t count = g_strv_length((char **)paths);
    g_autofree Part *parts = g_new(Part, count);
    for (size_t i = 0; i < count; i++) {
        if (!accounting_read(&sink, paths[i], error))
            return false;
        parts[i] = (Part){workload->log->jobs->len, sink.is_dated ? sink.epoch : NAN};
        if (isnan(processors))
            workload->processors = fmax(workload->processors, sink.processors);
    }
    if (workload->log->jobs->len > WORKLOAD_MOST_JOBS)
        return error_set(error, ERROR_USAGE, "the logs are over the limit of %d jobs",
                         WORKLOAD_MOST_JOBS);
    align_clocks(workload->log, parts, count);
    timeline_sort(workload->log);
    drop_unscored(workload, needs_limits, reading);
    return workload->log->jobs->len ||
           error_set(error, ERROR_USAGE, "%s has no job that can be scored", text_name(*paths));
}

bool workload_read(Workload *workload, char *const *paths, double processors, Reading *reading,
                   GError **error)
{
    return read_logs(workload, paths, processors, true, reading, error);
}

bool workload_read_all(Workload *workload, char *const *paths, Reading *reading, GError **error)
{
    return read_logs(workload, paths, NAN, false, reading, error);
}

void workload_clear(Workload *workload)
{
    g_clear_pointer(&workload->log, job_log_destroy);
}
