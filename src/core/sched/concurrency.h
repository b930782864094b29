#pragma once

#include "core/sched/params.h"

/* Jobs that wait for a disk, a lock or a remote service look like free CPU, but may gain nothing
 * from company. This decides whether one more of a kind may start. */
typedef struct {
    const SlowdownStats *history;
    const Ramp *ramp;
    double slots; /* the jobs that make one a core */
    double like_running;
    double widest;          /* the most like jobs that have run at once since there were none */
    double widened_seconds; /* since that last rose */
    double quiet_seconds;   /* since a like job last started or ended */
    double waiting;         /* jobs still to start */

    bool waits_for_disk;
    double disk_jobs;     /* running, of any kind */
    bool disk_unmeasured; /* one of them is too new to show in the pressure */
    double io_pressure;   /* the share of time that something stalled on I/O */
} ConcurrencyLimit;

ConcurrencyLimit concurrency_of(const Cluster *cluster, const NodeState *node, const Task *task);
Verdict concurrency_check(const ConcurrencyLimit *jobs);
/* The most like jobs that may run at once as things stand, and what sets that. */
Verdict concurrency_limit(const ConcurrencyLimit *jobs);
