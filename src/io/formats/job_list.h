#pragma once

/* The jobs of a run: the lines of a job file, a template filled with records of arguments, or one
 * command for each block of standard input. Only the input is kept, and each command is made when
 * it is asked for. A file is read and checked whole. From a pipe, jobs come as its lines do.
 *
 * A path of "-" is standard input. Errors in the input are ERROR_USAGE, and name file and line. */

#include "io/formats/arguments.h"
#include "io/formats/blocks.h"
#include "io/formats/template.h"

#define JOB_LIST_MAX_JOBS ARGUMENTS_MAX_RECORDS

typedef struct JobList JobList;

/* How many records a job takes, and what its command does with them. */
typedef enum {
    PACK_ONE,
    PACK_NONE,       /* -N 0: one, which the command does not get */
    PACK_NUMBERED,   /* -N: that many, and {N} is the Nth argument */
    PACK_COUNTED,    /* --max-args */
    PACK_FULL,       /* --xargs: as many as fit a command line */
    PACK_SPREAD,     /* -m: the same, but in at least that many jobs */
    PACK_REPETITIVE, /* -X: as for -m, and a word with a place is repeated */
} Packing;

typedef struct {
    const char *const *command; /* NULL if the arguments are shell commands */
    const ArgumentGroup *groups;
    size_t group_count;
    const BlockFormat *blocks; /* instead of groups; else NULL */
    ArgumentFormat format;
    const char *mark; /* as in PlaceSyntax */
    const char *shell;
    size_t packed; /* the number that packing speaks of */
    Packing packing;
    bool has_plus;
    bool wraps; /* as for arguments_new */
} JobSource;

/* It keeps no pointer to the source. */
JobList *job_list_new(const JobSource *source, GError **error);
/* One shell command a line. */
JobList *job_list_of_file(const char *path, const char *shell, GError **error);
void job_list_destroy(JobList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobList, job_list_destroy)

/* Waits for the end of a pipe, and checks all jobs. Call it before any is taken. Blocks are still
 * read one by one, but job_list_next now waits for them. */
bool job_list_read_all(JobList *list, GError **error);
/* The next job's argv. It never waits: NULL with no error means that none has come. */
char **job_list_next(JobList *list, GError **error);
/* Says that the job with that number has ended, so that its block can go. */
void job_list_release(JobList *list, size_t number);
/* How many have been taken, which is the number of the latest. */
size_t job_list_taken(const JobList *list);
/* How many are known so far. */
size_t job_list_count(const JobList *list);
bool job_list_may_grow(const JobList *list);
/* As template_has_marks. */
bool job_list_has_marks(const JobList *list);
/* The pipe to poll for more, or -1. */
int job_list_descriptor(const JobList *list);

/* Text with the command's places, such as a tag. The list owns it. Call it before any job is
 * taken. With NULL, the text is the job's arguments, or the number of its block. */
const Template *job_list_add_text(JobList *list, const char *text, GError **error);
char *job_list_text(const JobList *list, const Template *text, size_t number);
/* The job's arguments, each after its column's heading or number. Columns with headings are in the
 * order of those. It is empty for a block, and for as many arguments as fit a command line. */
char **job_list_named_arguments(const JobList *list, size_t number);
