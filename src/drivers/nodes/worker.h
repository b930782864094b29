#pragma once

/* The process on a node of Slurm that runs a batch's jobs. It decides nothing: it starts, measures
 * and pauses them as the daemon says. Its standard input and output are the broker's, through srun.
 * It leaves when that input ends, when Slurm says so, or when it has long had no job. */

#include "base/error.h"

/* boot is that of the broker's machine. */
bool worker_run(int64_t allocation, const char *boot, GError **error);
