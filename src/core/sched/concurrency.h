#pragma once

#include "core/sched/params.h"

/* Jobs that wait for a disk or a remote service look like free CPU, but gain nothing from
 * company. This decides whether one more of a kind may start. */
typedef struct {
    const SlowdownStats *history;
    double cores;
    double like_running;
    double oldest_seconds; /* the age of the oldest of those */
    double waiting;        /* jobs still to start */

    bool waits_for_disk;
    double disk_jobs;     /* running, of any kind */
    bool disk_unmeasured; /* one of them is too new to show in the pressure */
    double io_pressure;   /* the share of time that something stalled on I/O */
} ConcurrencyLimit;

ConcurrencyLimit concurrency_of(const Cluster *cluster, const NodeState *node, const Task *task);
Verdict concurrency_check(const ConcurrencyLimit *jobs);
/* The most like jobs that concurrency_check lets run at once as things stand, and what sets that.
 */
Verdict concurrency_limit(const ConcurrencyLimit *jobs);
