#pragma once

/* Keeps each job's output in files, laid out as GNU parallel's --results does. */

#include "io/formats/job_list.h"
#include "io/host/home.h"

typedef struct RunResults RunResults;

/* name is a folder, or a path with places. It borrows the list, and makes nothing yet. */
RunResults *run_results_new(JobList *list, const char *name, GError **error);
void run_results_destroy(RunResults *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunResults, run_results_destroy)

/* Makes the folder that all results are in, so that no job runs in vain. */
bool run_results_prepare(const RunResults *results, GError **error);
/* Copies the files of the job with that id and number. A stream with no file is empty. */
bool run_results_save(const RunResults *results, const Home *home, int64_t id, size_t number,
                      GError **error);
