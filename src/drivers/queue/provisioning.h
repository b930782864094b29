#pragma once

/* Asks Slurm for the allocations that a batch can use, and gives back those that it cannot. */

#include "drivers/queue/state.h"

/* Renews the broker's counts of jobs and nodes. */
void provisioning_count(Broker *broker);
void provisioning_step(Broker *broker);
void provisioning_release(Allocation *allocation);
/* Says that a request or an allocation came to nothing, in these words. Further requests then wait
 * for a while. With is_final, a run that has nothing else is halted. */
void provisioning_fail(Broker *broker, const char *words, bool is_final);
