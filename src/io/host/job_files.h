#pragma once

/* The files of jobs, where more than one file or one process is concerned. */

#include "io/host/home.h"

/* The int64_t ids of the jobs that have a record, in no order. NULL on failure. */
GArray *job_files_with_record(const Home *home, GError **error);

/* Its path below the home. */
char *job_files_name(const Home *home, int64_t job, JobFile file);
/* Gives one job's record file to another that has none. */
bool job_files_pass_record(const Home *home, int64_t from, int64_t to);
