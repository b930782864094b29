#pragma once

/* The terms on which a node is held for a time, as in an allocation of Slurm. */

#include "core/sched/task.h"

typedef struct {
    double ends_at; /* INFINITY for never */
    double seconds; /* its whole length */
    /* The most that a new lease could have. Both are 0 if there can be none. */
    double most_seconds;
    double most_memory;
    double speed;  /* of a core, relative to the usual one */
    bool is_sized; /* its length was chosen for tasks of a known length */
} Lease;

/* Holds a task that is likely to outlast the lease or to outgrow it, and would do better in a new
 * one. */
Verdict lease_check(const Lease *lease, const Task *task, double now);
