#pragma once

/* What the files of this folder share. */

#include "base/change.h"
#include "core/cpu/usage_window.h"
#include "core/runtime/head_start.h"
#include "core/runtime/job_history.h"
#include "core/runtime/namesakes.h"
#include "drivers/slurm/advisor_setup.h"
#include "drivers/slurm/sacct_call.h"
#include "io/store/store.h"

#define SHUT_PREFIX "brim-"

/* What is remembered of a job, for a while after it has left the queue. */
typedef struct {
    double seen;
    double predicted; /* when; 0 for never */
    Range range;
    double safe_seconds;    /* that it is unlikely to pass; NAN with too few like jobs */
    double counted_seconds; /* that its head start goes by */
    size_t namesakes;
    bool is_overdue;
    uint8_t tries[CHANGE_KINDS];
} SlurmJobState;

/* A running job's latest samples. */
typedef struct {
    UsageWindow window;
    double stale_at;
    bool is_new;
} Samples;

struct Advisor {
    AdvisorSetup setup;
    Store *journal;
    Store *accounting;
    GArray *changes;          /* the open ones */
    GHashTable *complaints;   /* the warnings that have been printed */
    GHashTable *weight_tries; /* by node, since Slurm last took a weight */
    Scoreboard scoreboard;
    RiskController calibration;
    SacctCall *sacct; /* a read that an earlier cycle did not wait for; or NULL */
    double sacct_began;
    GArray *probed; /* the Findings of the latest probe */
    double next_probe;
    bool must_shut_soon; /* so the next cycle comes early, and moves nothing */
    double opened;
    double saved_nodes;
    double forgot;
    Overruns *overruns;
    double longest_wait; /* of the jobs seen waiting for their turn */

    /* The listener's thread uses the rest too, under this lock. */
    GMutex lock;
    SlurmState *state; /* NULL before the first cycle */
    JobHistory *history;
    GHashTable *namesakes;
    GHashTable *job_states; /* by job id */
    GHashTable *samples;    /* by NODE/JOB */
    GHashTable *steps;      /* a UsageWindow of samples for each knowledge_key */
};
