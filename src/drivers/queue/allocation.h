#pragma once

/* A node that a batch holds on Slurm. To the scheduler it is a machine of its own, with the same
 * rules as this one, so the cost of a decision does not grow with the cluster. */

#include "drivers/queue/state.h"

/* It takes the state over. */
Allocation *allocation_new(Broker *broker, AllocationState state);
/* Gives it a scheduler, for the size that its state says it was given. */
void allocation_open(Allocation *allocation);
/* It must have no jobs. */
void allocation_destroy(Allocation *allocation);

/* Makes a waiting job a candidate there. */
void allocation_offer(Allocation *allocation, JobTask *own);

static inline bool allocation_is_ready(const Allocation *allocation)
{
    return allocation->state.stage == ALLOCATION_READY && !allocation->is_released;
}

/* Whether the batch's next job needs a longer or a larger one. */
static inline bool allocation_is_outgrown(const Allocation *allocation)
{
    return allocation->hold == HOLD_TIME_LEFT || allocation->hold == HOLD_TOO_SMALL;
}
