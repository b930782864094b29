#pragma once

/* Processes and threads as a resource. `ulimit -u` and a cgroup's pids.max limit them, and a job
 * that meets such a limit fails at its next fork. */

#include "drivers/queue/state.h"

/* A high bound on a job's tasks, from its like runs and from its own run, which may be NULL. */
double tasks_bound(const SimilarRuns similar_runs[static MATCH_LEVELS], const Run *own);
/* Reads how many there are. Every job must have been sampled just before. */
void tasks_read(Queue *queue);
/* Whether the entry's job may start beside the running ones. Alone, it always may. */
Verdict tasks_check(const Entry *entry);
