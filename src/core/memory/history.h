#pragma once

/* Sizes a job of a cluster or a workflow from the ended jobs of its kind. */

#include "base/logged.h"

/* The latest ended jobs of one kind. Zeroed memory has none. */
typedef struct {
    GArray *jobs; /* oldest first */
} MemoryHistory;

/* burst counts the jobs of the kind that were waiting or running once this one was submitted. A job
 * whose memory is unknown is left out. */
void memory_history_add(MemoryHistory *history, const LoggedJob *job, size_t burst);
void memory_history_clear(MemoryHistory *history);

/* How far a user's latest jobs have passed their requests, where nothing enforces those. Zeroed
 * memory has seen no job. */
typedef struct {
    float highest[2]; /* peak over request, in this block of jobs and in the one before */
    size_t jobs;
} MemoryOverruns;

void memory_overruns_add(MemoryOverruns *overruns, const LoggedJob *job);

typedef struct {
    double bytes;  /* NAN with too little history */
    size_t jobs;   /* of its kind */
    size_t killed; /* of those, for memory */
    double typical;
    double highest;
    bool uses_input;
    bool is_by_overruns; /* its kind says too little, but the user's requests are too low */
} MemorySize;

/* What the job passes with at most this probability. burst is as above. */
MemorySize memory_history_size(const MemoryHistory *history, const MemoryOverruns *overruns,
                               const LoggedJob *job, size_t burst, double risk);
