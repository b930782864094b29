#pragma once

/* Processes and threads as a resource. `ulimit -u` and a cgroup's pids.max limit them, and a job
 * that meets such a limit fails at its next fork. */

#include "drivers/queue/state.h"

/* What `ulimit -u` allows the batch's jobs; 0 for any number. */
double processes_limit(const Batch *batch);
/* Reads how many there are, into the pools. Every job must have been sampled just before. */
void processes_read(Queue *queue);
