#pragma once

/* The share of a node that Slurm has given to this process. */

#include "base/allocation.h"
#include "io/host/machine.h"

/* Fills in all that a worker says of its allocation. ends_at is the seconds that are left, since
 * the clocks of two machines may differ; and NAN with the length, if Slurm does not say. */
void share_describe(const Machine *machine, const SlurmTarget *target, AllocationState *state);
