#pragma once

#include <stdint.h>

/* What keeps a job from starting. Each comment says what value and limit are. */
typedef enum {
    HOLD_NONE,
    HOLD_CPU,             /* the overload risk */
    HOLD_CONTENTION,      /* cores in use, and those beyond which jobs queued too long */
    HOLD_MEMORY,          /* bytes needed, and free */
    HOLD_MEMORY_PRESSURE, /* the share of time stalled */
    HOLD_RESOURCE,        /* units needed, and free; subject is the resource */
    HOLD_RESERVATION,     /* seconds that it would run, and until the start of job subject */
    HOLD_RAMP,            /* like jobs running: more have not been tried yet */
    HOLD_SLOWDOWN,        /* like jobs running: more ran slower */
    HOLD_DISK,            /* disk-bound jobs running */
    HOLD_CEILING,         /* jobs running */
    HOLD_RIVAL,           /* cores in use, and this daemon's share */
    HOLD_TASKS,           /* processes and threads needed, and free */
    HOLD_SPAWNER,         /* neither: nothing can start it in its caller's surroundings */
} Hold;

typedef struct {
    Hold hold;
    double value;
    double limit;
    int64_t subject;
} Verdict;
