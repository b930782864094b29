#pragma once

/* What the tests of job logs share. */

#include "check.h"
#include "io/formats/accounting.h"

static inline void keep(const JobSink *sink, const LoggedJob *job)
{
    job_log_add(sink->target, job);
}

/* The cases are brief and tiny jobs, whose memory would else count as never sampled. */
static inline double sample_always(const JobSink *sink G_GNUC_UNUSED)
{
    return 0;
}

static inline JobLog *read_path(const char *path, Reading *reading, GError **error)
{
    g_autoptr(JobLog) log = job_log_new();
    JobSink sink = {
        .reading = reading, .take = keep, .sample_seconds = sample_always, .target = log};
    return accounting_read(&sink, path, error) ? g_steal_pointer(&log) : NULL;
}

static inline JobLog *read_text(const char *text, const char *columns, GError **error)
{
    g_autofree char *path = scratch_file("log", text);
    g_auto(Reading) reading = {.columns = g_strdup(columns)};
    return read_path(path, &reading, error);
}

/* "ID USER NAME QUEUE run=SECONDS .../" for each job, with memory in MiB. */
static inline char *describe(const JobLog *log)
{
    GString *text = g_string_new("");
    for (guint i = 0; i < log->jobs->len; i++) {
        const LoggedJob *job = job_log_at(log, i);
        const char *const names[] = {"run", "limit", "cpus", "cpu", "mem", "asked"};
        const double values[] = {job->run,      job->limit,           job->cpus,
                                 job->cpu_time, job->memory / 0x1p20, job->memory_request / 0x1p20};
        g_string_append_printf(text, "%s %s %s %s", job->id, job->user, job->name, job->queue);
        for (size_t k = 0; k < G_N_ELEMENTS(names); k++)
            if (!isnan(values[k]))
                g_string_append_printf(text, " %s=%g", names[k], values[k]);
        g_string_append(text, job->failed ? " failed/" : "/");
    }
    return g_string_free(text, false);
}

/* The same for a file's text, then "?" if a row is in doubt. NULL with error if it is refused. */
static inline char *describe_text(const char *text, const char *columns, GError **error)
{
    /* scratch_file would wait for the disk each time. */
    g_autofree char *path = scratch_file("log", NULL);
    g_remove(path);
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_auto(Reading) reading = {.columns = g_strdup(columns)};
    g_autoptr(JobLog) log = read_path(path, &reading, error);
    g_autofree char *jobs = log ? describe(log) : NULL;
    return jobs ? g_strconcat(jobs, reading.doubts ? "?" : "", NULL) : NULL;
}

typedef struct {
    const char *text;
    const char *columns;
    const char *jobs;
} LogCase;

static inline void assert_cases(const LogCase *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *jobs = describe_text(cases[i].text, cases[i].columns, &error);
        g_assert_cmpstr(error ? error->message : jobs, ==, cases[i].jobs);
    }
}

/* Each is a text, and a part of its error. */
static inline void assert_refusals(const char *const (*cases)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *jobs = describe_text(cases[i][0], NULL, &error);
        assert_mentions(error ? error->message : jobs, cases[i][1]);
    }
}
