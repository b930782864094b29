#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/fields.h"
#include "base/signature.h"

/* These numbers are stored. */
typedef enum {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_DONE,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_LOST,
    JOB_STATES,
} JobState;

typedef enum {
    STAGE_QUEUED,
    STAGE_RUNNING,
    STAGE_ENDED,
    JOB_STAGES,
} JobStage;

#define JOB_NO_EXIT (-1)

typedef struct {
    int64_t id;
    int64_t batch;
    int64_t number; /* its place in the batch's input, from 1 */
    char **argv;
    char **variables; /* "NAME=VALUE", beside its batch's environment; may be NULL */
    char *output;     /* the file that it writes to in place of a log, or NULL */
    char *directory;  /* NULL for its batch's */
    Signature signature;

    int64_t lane; /* a run's batch; below 0 for submitted jobs, by what they need */
    int64_t priority;
    int64_t rank; /* within a lane and a priority, the higher starts first */

    int64_t state;   /* a JobState */
    bool blocked;    /* a job that it runs after has not succeeded yet */
    bool reported;   /* `brim wait` has reported its end */
    bool logged;     /* it has ended and its log is kept */
    bool paused;     /* by the user, whether queued or running */
    bool cancelling; /* the user has told it to end */
    bool is_brief;   /* not stored: it has started, and is expected to end at once */
    bool is_exec;    /* its client runs it, and the store has it only until it ends */
    int64_t request; /* the number of the latest cancel or retry, which may come twice */
    int64_t tries;
    int64_t slot;    /* from 1; no other running job of its owner has it */
    double retry_at; /* the Unix time of --at, or until which it backs off; 0 for none */
    char *boot;      /* the boot in which it started, or on Slurm the life of its broker */
    char *node;      /* of Slurm, where it started; NULL for this machine */
    char **units;    /* the counted resources that it holds: "gpu=0,1" */

    double started; /* Unix time; NAN until known, as are all below */
    double ended;
    int64_t exit; /* as a shell gives it, or JOB_NO_EXIT */
    int64_t signal;
    char *reason; /* why it ended, where the exit status does not say */
    double cpu_time;
    double cores; /* mean demand */
    double peak_memory;
    double energy; /* joules */
    char *energy_basis;
    int64_t output_bytes;
    int64_t log_bytes; /* the bytes of that output that its log still has */
} Job;

extern const Field job_fields[];
/* The members that a client sends for a new job. */
extern const Field job_order_fields[];

Job *job_new(void);
Job *job_ref(Job *job);
void job_unref(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_unref)

/* Makes it a queued job that has no result. */
void job_reset(Job *job);
bool job_has_ended(const Job *job);
/* Returns the words that follow "job 3" in a message that says which command its run is of. */
const char *job_origin(const Job *job);
const char *job_state_name(JobState state);
/* Returns the words that follow "job 3" in a message, such as "failed" or "was cancelled". */
const char *job_state_verb(JobState state);
