#pragma once

/* The started tasks that have commands, found by how well their signatures match. */

#include "base/ramp.h"
#include "core/sched/task.h"

typedef struct {
    int64_t key;
    GQueue tasks;   /* oldest first */
    int running[2]; /* of those, in the foreground and in the background */
    int widest;     /* the most that have run at once */
    bool has_ended; /* one of them has */
    double widened_at;
    double changed_at; /* when one last started or ended */
    /* Since one last ended, and up to counted_at: the seconds in which any ran, and their sum. */
    double seconds;
    double job_seconds;
    double counted_at;
} SimilarGroup;

typedef struct {
    GHashTable *groups[MATCH_LEVELS];
    int disk_tasks[2]; /* running tasks that wait for a disk, likewise */
    double now;        /* the latest time that the scheduler has heard of */
} SimilarTasks;

SimilarTasks similar_new(void);
void similar_clear(SimilarTasks *similar);

void similar_add(SimilarTasks *similar, Task *task);
void similar_remove(SimilarTasks *similar, Task *task);
/* Counts a task that has been added as running (1), or takes that back (-1). */
void similar_count(SimilarTasks *similar, const Task *task, int sign);
/* Says that a task is about to end, and returns what its like have done since the last one did. */
RampSample similar_end(SimilarTasks *similar, const Task *task);
/* The tasks that match this one, itself included if it has started. Never NULL. */
const SimilarGroup *similar_group(const SimilarTasks *similar, const Task *task, MatchLevel level);
