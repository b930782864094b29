#pragma once

/* Which jobs a listing is to show. */

#include "base/job.h"

/* A set with one bit for each JobState. */
typedef unsigned JobStates;

#define STATE_BIT(state) (1U << (state))
#define STATES_ALL (STATE_BIT(JOB_STATES) - 1)
#define STATES_ENDED (STATES_ALL & ~(STATE_BIT(JOB_QUEUED) | STATE_BIT(JOB_RUNNING)))
#define STATES_FAILED (STATE_BIT(JOB_FAILED) | STATE_BIT(JOB_LOST))

/* A part of a list. */
typedef struct {
    int64_t offset;
    int64_t most;
} Slice;

/* Beside the states, a selection can ask for the jobs that the user has paused by name. */
#define STATES_PAUSED STATE_BIT(JOB_STATES)

/* The jobs that have all of these. 0 and NULL stand for any. */
typedef struct {
    int64_t states;
    int64_t batch;
    int64_t number;
    char *name; /* a pattern, with * and ? */
    char *group;
    bool only_submitted;
} Selection;

extern const Field selection_fields[];
