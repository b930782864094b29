#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/allocation.h"
#include "base/fields.h"
#include "base/resource.h"

/* Marks the environment of an open run, which is not stored. Only the run's client and the daemon's
 * memory have it. */
#define BATCH_IN_CLIENT (-1)

/* What one `brim run` or `brim submit` asked for, and the surroundings it was asked in. */
typedef struct {
    int64_t id;
    char *token; /* chosen by the client, so that a repeated request adds nothing */
    double submitted;
    char *name;

    /* A run is attached to its client, and ends with it. */
    bool attached;
    int64_t client_pid;
    int64_t client_start;
    int64_t list;   /* the same for runs of the same job file or template */
    int64_t joblog; /* the same for runs with the same joblog; 0 for none */
    bool resumed;
    bool is_exec; /* a run whose jobs each have a `brim exec` for their client */

    int64_t environment;  /* its place in the store, or BATCH_IN_CLIENT; 0 once erased */
    int64_t surroundings; /* their key; 0 for a batch that is older than this member */
    char *directory;
    int64_t umask;
    int64_t nice;
    int64_t policy; /* of the CPU scheduler */
    int64_t io_priority;
    char *affinity; /* "0-3,8" */
    char **rlimits; /* soft limits, in the kernel's order */

    SlurmTarget slurm;

    double risk;
    double margin;
    double leave_cpus;
    double leave_mem;
    int64_t max_jobs;

    double cpus;       /* of each job; NAN if not stated, as are the next two */
    double memory;     /* bytes */
    double limit;      /* seconds */
    char **resources;  /* "gpu=1/2": one, of the two that the machine has */
    char **after;      /* ids of jobs that must succeed first */
    char **after_any;  /* those that must end first. In both lists, "b7" is a batch */
    double not_before; /* Unix time; 0 for at once */
    double delay;      /* seconds from one start to the next */
    char *group;       /* the name of the group that it is in, or NULL */
    char **hook;       /* the argv to run when its last job has ended, or NULL */
    char **job_hook;   /* the same for each job that has run */
    int64_t priority;
    bool is_exact;  /* max_jobs are to run at once, and not at most that many */
    bool is_array;  /* submitted as a whole, and shown as one */
    bool is_open;   /* its client has more jobs to submit */
    bool is_hooked; /* its hook has been queued since its jobs were */
    bool has_marks; /* its commands have the marks of base/marks.h */
    bool background;
    bool has_input; /* `submit --stdin` stored its standard input */
    bool in_order;  /* its jobs start in the order of the input, and not the longest first */
    int64_t retries;
    int64_t halt_after; /* the failures after which it halts; 0 for never */
    bool halt_now;      /* halting also ends the running jobs */
} Batch;

extern const Field batch_fields[];

static inline bool batch_is_on_slurm(const Batch *batch)
{
    return batch->slurm.max_nodes > 0;
}

/* Whether its jobs are counted and spaced apart from other submitted jobs. */
bool batch_is_own_owner(const Batch *batch);
/* The lane in which its jobs wait. */
int64_t batch_lane(const Batch *batch);

Batch *batch_new(void);
void batch_destroy(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_destroy)
