#pragma once

/* Sizes a job of a cluster or a workflow from the ended jobs of its kind. docs/methods.md has the
 * rule. */

#include "base/logged.h"

/* The latest ended jobs of one kind. Zeroed memory has none. */
typedef struct {
    GArray *jobs; /* oldest first */
    double count; /* of all that were added */
    double seconds;
} MemoryHistory;

/* burst counts the jobs of the kind that were waiting or running once this one was submitted. A job
 * whose memory is unknown is left out. */
void memory_history_add(MemoryHistory *history, const LoggedJob *job, size_t burst);
void memory_history_clear(MemoryHistory *history);

/* How a user's latest jobs have passed their requests, where nothing enforces those. Zeroed memory
 * has seen no job. */
typedef struct {
    double jobs;
    double share;  /* of them that did */
    double factor; /* the most by which one did, which fades, as does the next */
    double bytes;  /* the most that one of those used for each CPU */
} MemoryOverruns;

void memory_overruns_add(MemoryOverruns *overruns, const LoggedJob *job);

typedef struct {
    const LoggedJob *job;
    const MemoryHistory *kind;
    const MemoryOverruns *user;
    double mean_cost; /* the byte-seconds that a job of any kind has requested; NAN if unknown */
    size_t burst;     /* as above */
    double risk;
} MemoryQuery;

typedef struct {
    double bytes;  /* NAN with too little history */
    size_t jobs;   /* of its kind */
    size_t killed; /* of those, for memory */
    double typical;
    double highest;
    bool uses_input;
    bool is_by_overruns; /* its kind says too little, but the user's requests are too low */
} MemorySize;

MemorySize memory_history_size(const MemoryQuery *query);
