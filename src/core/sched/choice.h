#pragma once

/* Which waiting task starts next: whose turn it is, and who may pass the first that must wait. */

#include "core/sched/backfill.h"
#include "core/sched/params.h"

/* The CPU, and each resource in each of a task's pools. */
#define CHOICE_RESOURCES (1 + TASK_POOLS * RESOURCES)

/* One look at the waiting tasks. Set the first three members, and leave the rest zero. */
typedef struct {
    const Cluster *cluster;
    const GArray *releases;
    double now;
    const Task *first_held;
    Reservation reservation; /* for that task, made once another could pass it */
    double empty_at;         /* when its node is as good as empty */
    double spare[CHOICE_RESOURCES];
} Choice;

/* By priority, and then by which owner has least. Free it with g_free. */
Task **choice_order(Tasks waiting);
/* Sets the next task's verdict, and returns the node that it may start on, or NULL. */
NodeState *choice_judge(Choice *choice, Task *task);
