#pragma once

/* Starting a job, in an order that runs it exactly once whenever the daemon dies: a blank record,
 * then the store, then the supervisor. */

#include "drivers/queue/state.h"

/* Takes the entry out of its lane. On false the job is still queued, and the queue is held. */
bool launch_entry(Queue *queue, Entry *entry);
/* The same on Slurm. It returns what to send the broker once the store has the start. */
RemoteStart launch_remote(Allocation *allocation, Entry *entry);
