#pragma once

/* What the scheduler asks its driver to do. */

#include "core/sched/task.h"

typedef enum {
    ACTION_NONE,
    ACTION_START, /* the driver answers with scheduler_start, if it could */
    ACTION_PAUSE,
    ACTION_RESUME,
    ACTION_WEIGH, /* the task's gives_way has changed */
} ActionKind;

typedef struct {
    ActionKind kind;
    Task *task;
    NodeState *node;
    double seconds; /* for ACTION_NONE: ask again after so many, if that is above 0 */
} Action;
