#pragma once

/* What `run` and `submit` have in common: their options, and the request that they make. */

#include "apps/cli/client.h"
#include "base/batch.h"
#include "base/job.h"
#include "io/formats/settings.h"

typedef struct JobOptions JobOptions;

JobOptions *job_options_new(void);
void job_options_destroy(JobOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobOptions, job_options_destroy)

const GOptionEntry *job_options_entries(const JobOptions *options);
/* Leaves out the options that are not in the list, which has a space around each name. */
void job_options_keep(JobOptions *options, const char *names);
/* After parsing: fills in the batch from the flags, the settings and the caller's surroundings. */
bool job_options_apply(JobOptions *options, Batch *batch, GError **error);
/* The same for the flags that `brim edit` takes. */
bool job_options_edit(JobOptions *options, Edit *edit, GError **error);
const char *job_options_shell(const JobOptions *options);

Message *job_options_request(const Batch *batch, Request request);
/* The job has its number and argv, and may have its variables and output. */
void job_options_add_job(Message *request, const char *directory, Job job);
