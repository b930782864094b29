#pragma once

/* What the daemon tells its clients. The fields' names are the keys of --json, and so public.
 * Numbers are NAN where unknown. */

#include <stdbool.h>
#include <stdint.h>

#include "base/fields.h"

typedef struct {
    int64_t id;
    char *name;
    char *state;
    double exit;
    double signal;
    char *reason;
    char *command;
    char **argv;
    char *directory;
    char *log;
    char *node;
    double pid;
    double run; /* the batch, for a job of `brim run` */
    int64_t batch;
    int64_t number;
    int64_t tries;

    int64_t priority;
    bool background;
    bool in_array; /* its batch was submitted as a whole */
    char *group;
    char *output;
    double not_before;
    char **after;
    char **after_any;
    char **resources; /* "gpu=1": how many it asked for */
    char **units;     /* "gpu=0": which it was given */
    double cpus;
    double memory;
    double limit;

    double submitted;
    double started;
    double ended;
    double seconds;
    double cpu_time;
    double cores;
    double peak_memory;
    double energy;
    char *energy_basis;
    int64_t output_bytes;

    double predicted_start;
    double predicted_end;
    double predicted_end_low;
    double predicted_end_high;
    double predicted_cores;
    double predicted_memory;
    char *basis; /* the evidence for the predictions, in words */
    char *why;
} JobView;

typedef struct {
    int64_t id;
    int64_t jobs; /* those that are kept; the next six add up to it */
    int64_t queued;
    int64_t running;
    int64_t done;
    int64_t failed;
    int64_t cancelled;
    int64_t lost;
    int64_t paused_jobs; /* of the running ones */
    int64_t first_job;
    int64_t last_job;
    double started;
    double cores; /* that those want */
    double ended; /* NAN where unknown, as are the rest */
    double predicted_end;
    double predicted_end_low;
    double predicted_end_high;
} BatchView;

extern const Field batch_view_fields[];

/* All that `--resume` needs of a job that succeeded. */
typedef struct {
    int64_t id;
    char *command;
    bool is_owed;     /* its client ended before it had delivered the output */
    bool same_joblog; /* its run wrote to the joblog that is asked about */
} SuccessView;

/* How a `brim run` is going. */
typedef struct {
    int64_t batch;
    int64_t running;
    int64_t most_running;
    double cores;
    double demand;
    double left; /* seconds */
    double left_low;
    double left_high;
    int64_t steps;
    int64_t overloaded_steps;
    int64_t paused;         /* jobs that the scheduler paused, to take back a bet */
    int64_t crowd_failures; /* jobs that failed with more at once than had succeeded */
    int64_t crowd_limit;    /* how many may run at once since then; 0 for no limit */
    int64_t nodes;          /* of Slurm: those that it has now, and the most that it had */
    int64_t most_nodes;
    double allocated; /* the core seconds that it held there */
    char *refusal;    /* Slurm's latest, which did not halt it; or NULL */
    char *waiting;    /* why nothing runs, if that is so */
    char *halted;     /* why it starts no more jobs, if that is so */
} RunView;

typedef struct {
    int64_t pid;
    char *version;
    char *home;
    bool paused;
    bool draining; /* it is paused only for jobs that have not started */
    int64_t queued;
    int64_t running;
    int64_t paused_jobs; /* of the running ones */
    int64_t done;
    int64_t failed;
    int64_t cancelled;
    int64_t lost;
    double cores;
    double demand;
    double others;
    double memory_available;
    int64_t steps; /* in which jobs ran, since the daemon started */
    int64_t overloaded_steps;
    double risk; /* the risk that jobs stated, as a mean over those steps */
    char *measured_by;
    int64_t learned_runs;
    bool watching;
    char *model;
    char *trouble;
    char **warnings; /* of stored data that could not be used */
} StatusView;

typedef struct {
    int64_t id;
    char *warning;
    bool repeated; /* the daemon had the request already */
} Receipt;

typedef struct {
    int64_t dependants; /* that were queued again with the jobs */
} Retried;

typedef struct {
    int64_t jobs;
    int64_t logs;
    int64_t trimmed_logs;
    int64_t log_bytes;
    int64_t learned_runs;
} Removed;

extern const Field job_view_fields[];
extern const Field success_view_fields[];
extern const Field run_view_fields[];
extern const Field status_view_fields[];
extern const Field receipt_fields[];
extern const Field retried_fields[];
extern const Field removed_fields[];

void job_view_clear(JobView *view);
void run_view_clear(RunView *view);
void status_view_clear(StatusView *view);
void receipt_clear(Receipt *receipt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobView, job_view_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunView, run_view_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StatusView, status_view_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Receipt, receipt_clear)
