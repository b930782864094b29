#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What keeps a task from starting. Each comment says what the verdict's value and limit are. */
typedef enum {
    HOLD_NONE,
    HOLD_CEILING,         /* its owner's running tasks */
    HOLD_DELAY,           /* seconds since its owner's latest start */
    HOLD_TIME_LEFT,       /* seconds that it should have, and those that its node has left */
    HOLD_TOO_SMALL,       /* bytes that it may need, and all that its node has */
    HOLD_PAUSED,          /* tasks that were paused, which resume first */
    HOLD_RAMP,            /* like tasks running: more have not been tried yet */
    HOLD_SLOWDOWN,        /* like tasks running: more got no more done */
    HOLD_FAILURES,        /* like tasks running: among more, some failed */
    HOLD_DISK,            /* disk-bound tasks running */
    HOLD_RESOURCE,        /* units needed, and free; subject is the resource */
    HOLD_MEMORY_PRESSURE, /* the share of time stalled */
    HOLD_RIVAL,           /* cores in use, and this scheduler's share */
    HOLD_FULL,            /* neither: the node was full, which hides how much more is wanted */
    HOLD_CPU,             /* the probability of overload */
    HOLD_COHORT,          /* cores needed if like tasks rise together, and those that there are */
    HOLD_CONTENTION,      /* cores in use, and those beyond which tasks queued too long */
    HOLD_RESERVATION,     /* seconds that it would run, and until the start of task subject */
    HOLD_NO_NODE,         /* neither: no node can take it now */
} Hold;

typedef struct {
    Hold hold;
    double value;
    double limit;
    int64_t subject;
    double seconds; /* after which it lifts by itself, if that is above 0 */
    bool gives_way; /* nothing holds it, if it takes only the CPU that others leave */
} Verdict;
