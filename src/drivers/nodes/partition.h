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
/* What squeue prints for these jobs, with commas between them. The format is its option. */
GString *partition_list_jobs(const char *jobs, const char *format, GError **error);

typedef struct {
    double left; /* seconds, as is the next. Both may be INFINITY */
    double limit;
    double cpu_memory; /* bytes for each of its CPUs; NAN where Slurm does not count memory */
} JobTerms;

bool partition_job_terms(int64_t job, JobTerms *terms, GError **error);
void partition_cancel(int64_t job);
