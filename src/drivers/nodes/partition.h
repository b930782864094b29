#pragma once

/* What Slurm's commands tell an ordinary user about where a batch can run. */

#include "base/allocation.h"
#include "base/error.h"

/* Slurm's commands try by themselves for up to a minute, where a backup controller is set up. */
#define PARTITION_COMMAND_SECONDS 90

/* Whether Slurm's words say that the controller is busy or away, so that a later try may work. */
bool partition_is_busy(const char *words);

/* The most that an allocation can have on the usual node of these partitions, with commas between
 * them, or of the default one for NULL. */
bool partition_read(const char *names, bool needs_gpus, AllocationSize *most, GError **error);
/* What squeue prints for these jobs, with commas between them. */
GString *partition_list_jobs(const char *jobs, const char *format, GError **error);
/* The seconds that a running job has left, and its limit. Both may be INFINITY. */
bool partition_job_time(int64_t job, double *left, double *limit, GError **error);
