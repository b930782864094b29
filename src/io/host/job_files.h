#pragma once

/* The files of jobs, where more than one file or one process is concerned. */

#include "io/host/home.h"

/* The int64_t ids of the jobs that have a record, in no order. NULL on failure. */
GArray *job_files_with_record(const Home *home, GError **error);

/* Its path below the home. */
char *job_files_name(const Home *home, int64_t job, JobFile file);
/* Gives one job's record file to another that has none. */
bool job_files_pass_record(const Home *home, int64_t from, int64_t to);

/* The output of a failed try is kept under the try's number. With is_last, it also stays where it
 * is, for the run's client to print and remove. */
void job_files_keep_try(const Home *home, int64_t job, int64_t try, bool is_last);
/* For reading; -1 if there is none. */
int job_files_open_try(const Home *home, int64_t job, int64_t try, JobFile file);
/* Both are for the tries from 1 to that number. */
int64_t job_files_kept_bytes(const Home *home, int64_t job, int64_t tries);
void job_files_remove_tries(const Home *home, int64_t job, int64_t tries);
