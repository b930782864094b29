#pragma once

/* The srun that gets one allocation, or one node of the present one. */

#include "base/allocation.h"

/* All words before the command. */
char **srun_words(const SlurmTarget *target, const AllocationState *request, const char *name);
/* Takes out what would make srun change the worker's streams, or start it otherwise than asked. It
 * takes the environment over. */
char **srun_environment(char **environment);
