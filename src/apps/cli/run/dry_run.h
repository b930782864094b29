#pragma once

/* `brim run --dry-run`. */

#include "apps/cli/run/resume.h"
#include "base/batch.h"
#include "io/formats/job_list.h"

/* Prints the commands. For a batch on Slurm, it also says on standard error what brim would ask
 * for. resume may be NULL. */
bool dry_run_print(const Batch *batch, JobList *list, Resume *resume, bool as_json, GError **error);
