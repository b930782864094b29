#pragma once

#include <stdbool.h>

#include "base/fields.h"

/* The workflow manager whose process or rule a job's name is. The numbers are stored. */
enum {
    WORKFLOW_NONE,
    WORKFLOW_NEXTFLOW,
    WORKFLOW_SNAKEMAKE,
};

/* An ended job as an accounting log has it. Unknown text is "", and unknown numbers are NAN.
 * Processors, memory and GPUs are those of the whole job, on all of its nodes. */
typedef struct {
    const char *id;
    const char *user;
    const char *name;
    const char *queue;
    const char *account;
    const char *comment;
    double submit;
    double start;
    double run;
    double limit;
    double cpus;         /* held */
    double cpus_request; /* asked for, which whole cores or nodes may round up to cpus */
    double nodes;
    double cpu_time;
    double memory; /* the peak, in bytes */
    double memory_request;
    double input_bytes; /* only where it was known before the run */
    double gpus;
    double gpu_use; /* the busy share of its GPUs, from 0 to 1 */
    int64_t workflow;
    bool failed;
    bool is_out_of_memory; /* it was killed for that, so it needs more than it had */
    bool is_timed_out;     /* it was killed at its limit, so run is a lower bound */
    bool may_count_cache;  /* memory may include page cache, which the job could do without */
    bool is_local;         /* the node's owner ran it, which is a class of its own to `cps` */
    bool is_command;       /* the name is a shell command */
} LoggedJob;

extern const Field logged_fields[];

LoggedJob logged_blank(void);
/* Where the log has no start, a job is taken to start when it is submitted. */
double logged_start(const LoggedJob *job);
double logged_end(const LoggedJob *job);
/* Whole processors, and one where the log does not say. */
double logged_cpus(const LoggedJob *job);
/* What it asked for, or else what it held, or NAN. */
double logged_cpus_asked(const LoggedJob *job);

/* Whether two rows describe the same job. They must have the same id, submit time and run time, and
 * agree on the start, user and name where both have them. The tasks of an array can share the first
 * three. */
bool logged_is_same(const LoggedJob *a, const LoggedJob *b);

/* Jobs that own their text. */
typedef struct {
    GArray *jobs; /* LoggedJob */
    GStringChunk *text;
} JobLog;

JobLog *job_log_new(void);
void job_log_add(JobLog *log, const LoggedJob *job);
/* A copy of up to this many of its last jobs. */
JobLog *job_log_latest(const JobLog *log, size_t most);
void job_log_destroy(JobLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobLog, job_log_destroy)

static inline const LoggedJob *job_log_at(const JobLog *log, size_t index)
{
    return &g_array_index(log->jobs, LoggedJob, index);
}

/* The most processors that its jobs held at once. */
double job_log_peak_cpus(const JobLog *log);

/* The totals from which a node's arrival and service rates are estimated. A zeroed struct is
 * empty. */
typedef struct {
    double first_arrival;
    double last_arrival;
    double arrivals;
    double cpus; /* summed over the arrivals */
    double ended;
    double seconds; /* summed over the ended */
} NodeHistory;

void node_history_arrive(NodeHistory *history, double time, double cpus);
void node_history_end(NodeHistory *history, double seconds);
