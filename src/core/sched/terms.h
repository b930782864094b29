#pragma once

/* The terms on which a node is held for a time, as in an allocation of Slurm. */

#include "core/sched/task.h"

typedef struct {
    double ends_at; /* INFINITY for never */
    double seconds; /* its whole length */
    /* The most that a new allocation could have. Both are 0 if there can be none. */
    double most_seconds;
    double most_memory;
    double speed;  /* of a core, relative to the usual one */
    bool is_sized; /* its length was chosen for tasks of a known length */
} AllocationTerms;

/* Holds a task that is likely to outlast the allocation or to outgrow it, and would do better in a
 * new one. */
Verdict terms_check(const AllocationTerms *terms, const Task *task, double now);
