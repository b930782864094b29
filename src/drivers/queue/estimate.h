#pragma once

/* Asks the core what a job will take, given its like jobs, running ones included. */

#include "core/sched/concurrency.h"
#include "drivers/queue/state.h"

/* own is NULL until the job starts. */
Estimate estimate_job(const Group *group, const Job *job, const Active *own);
/* The company that a job would start in. */
ConcurrencyLimit estimate_crowd(const Group *group, const Job *job, const Forecast *forecast,
                                double waiting);
/* How many running jobs are like it at this level. */
double estimate_like_running(const Queue *queue, const Signature *signature, MatchLevel level);
/* The running jobs, and the watched processes on the group's CPUs. Free loads.at. */
Loads estimate_loads(const Group *group);
