#pragma once

/* Slurm's jobs as the scheduler's tasks. The caller holds the lock. */

#include "core/sched/task.h"
#include "drivers/slurm/state.h"

/* NULL unless it has fresh ones. */
Samples *usage_samples(const Advisor *advisor, const SlurmJob *job);
/* Lets a new sample speak for the job's namesakes too. */
void usage_share_sample(Advisor *advisor, const SlurmJob *job, double cores);

/* The job with its forecast, which is its request unless there are grounds for less. Its request
 * is the CPUs that it holds, or will. The limits must outlive it. */
Task usage_task(Advisor *advisor, const SlurmJob *job, const Limits *limits);
/* Whether the candidate may join these tasks on so many cores. It raises risk to that of overload.
 */
bool usage_fits(Advisor *advisor, double cores, Task *tasks, size_t count, Task candidate,
                double *risk);
