#pragma once

/* How large an allocation to ask Slurm for, and whether one more would shorten a batch. */

#include "base/allocation.h"
#include "core/runtime/duration.h"
#include "core/sched/task.h"

/* What each of some waiting jobs needs. Zeroed memory stands for no jobs. */
typedef struct {
    double jobs;
    double cores;   /* their mean demand, or what the user stated */
    double seconds; /* their mean; NAN if that of any is unknown */
    /* The time limit of the longest, as stated or as `brim advise` would give it, and the highest
     * bound. Each is NAN if that of the first is unknown, since an allocation must suit the job
     * that starts first. */
    double limit;
    double memory;
    double gpus;
    bool has_unknown_memory;
} JobNeeds;

/* The task must have been estimated. speed is that of the slowest node. */
void job_needs_add(JobNeeds *needs, const Task *task, const Duration *duration, double gpus,
                   double speed);

typedef struct {
    const SlurmTarget *target;
    JobNeeds needs;
    double waiting;
    double running;     /* on allocations that take further jobs */
    double coming;      /* the jobs that the allocations still to come will run at once */
    double allocations; /* all that are held or asked for */
    double most_jobs;   /* at once, by the user's limits; or INFINITY */
    double node_jobs;   /* that the user wants on each node; or 0 */
    bool may_grow;      /* more jobs may come */
} Shortage;

/* Returns how many jobs the next allocation is for, and sets its size; or 0 if there is no use for
 * one. */
double provision_next(const Shortage *shortage, AllocationSize *size);
