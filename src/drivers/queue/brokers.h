#pragma once

/* Batches on Slurm. Each has a broker while it has work: a process that holds its allocations, and
 * that outlives the daemon (drivers/nodes/broker.h). */

#include "drivers/queue/state.h"

/* Takes over a job that an earlier daemon started. Its broker says later what became of it. */
void brokers_adopt(Group *group, Job *job);
/* Starts jobs, and asks for allocations and gives them back. False if it ran into trouble. */
bool brokers_dispatch(Queue *queue, double deadline);
/* Lets go of the brokers that have nothing left to do. */
void brokers_settle(Queue *queue);
/* Lets go of all, and leaves their jobs running. */
void brokers_close(Queue *queue);
