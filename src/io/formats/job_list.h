#pragma once

/* The jobs of a run: the lines of a job file, or a template filled with every combination of
 * arguments, one from each group. Only the input is kept, and each command is made when it is asked
 * for. A file is read and checked whole. From a pipe, jobs come as its lines do.
 *
 * A path of "-" is standard input. Errors are ERROR_USAGE, and name file and line. */

#include "base/error.h"

/* The most jobs of a run, and bytes of their commands. Both are judgements, which keep a mistaken
 * input from filling the memory and the store. */
#define JOB_LIST_MAX_JOBS 1000000
#define JOB_LIST_MAX_BYTES ((size_t)128 << 20)

typedef struct JobList JobList;

/* A group of arguments: either these words, or the records of a file. */
typedef struct {
    const char *const *words;
    size_t count;
    const char *path;
} ArgumentGroup;

/* One shell command a line. */
JobList *job_list_of_file(const char *path, const char *shell, GError **error);
/* Records in files end with separator, which is '\n' or '\0'. */
JobList *job_list_of_template(const char *const *words, const ArgumentGroup *groups, size_t count,
                              char separator, const char *shell, GError **error);
void job_list_destroy(JobList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobList, job_list_destroy)

/* Waits for the end of a pipe, and checks all jobs. Call it before any is taken. */
bool job_list_read_all(JobList *list, GError **error);
/* The next job's argv. It never waits: NULL with no error means that none has come. */
char **job_list_next(JobList *list, GError **error);
/* How many have been taken, which is the number of the latest. */
size_t job_list_taken(const JobList *list);
/* How many are known so far. */
size_t job_list_count(const JobList *list);
/* The pipe that more may come from, or -1. */
int job_list_descriptor(const JobList *list);
