#pragma once

/* The #SBATCH lines of a script, read as sbatch reads them, and changed in place. */

#include "base/error.h"

/* Slurm's default for max_script_size. */
#define BATCH_SCRIPT_MOST_BYTES ((size_t)4 << 20)

/* The options that bear on a request. The comments give the unit of each one's number. */
typedef enum {
    SBATCH_JOB_NAME,
    SBATCH_PARTITION,
    SBATCH_TIME,     /* seconds; INFINITY for no limit */
    SBATCH_TIME_MIN, /* seconds */
    SBATCH_SIGNAL,   /* seconds before the limit */
    SBATCH_MEM,      /* bytes, as are the next two; INFINITY for all that a node has */
    SBATCH_MEM_PER_CPU,
    SBATCH_MEM_PER_GPU,
    SBATCH_CPUS_PER_TASK,
    SBATCH_CPUS_PER_GPU,
    SBATCH_NODES, /* the most of a range */
    SBATCH_NTASKS,
    SBATCH_NTASKS_PER_NODE,
    SBATCH_EXCLUSIVE,
    SBATCH_ARRAY, /* how many tasks */
    SBATCH_OPTIONS,
} SbatchOption;

typedef struct BatchScript BatchScript;

/* Whether path is a regular file that looks like a script. */
bool batch_script_recognise(const char *path);
/* Errors are ERROR_USAGE, and have the name and the line. */
BatchScript *batch_script_parse(const char *name, const char *text, size_t length, GError **error);
void batch_script_destroy(BatchScript *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BatchScript, batch_script_destroy)

/* The value that counts, which is the last one. NULL or NAN if the option is not given. */
const char *batch_script_text(const BatchScript *script, SbatchOption option);
double batch_script_number(const BatchScript *script, SbatchOption option);
/* The first #SBATCH line that sbatch ignores since a command comes before it; or 0. */
size_t batch_script_ignored_line(const BatchScript *script);

/* The tasks in a list such as 1,5-15:2%4, which may be in brackets. NAN if it is none. */
double sbatch_array_size(const char *text);
/* An option with its number as sbatch takes it, rounded up: "--time=01:30:00". */
char *sbatch_option_format(SbatchOption option, double number);

typedef struct {
    size_t line;  /* from 1. A new line comes after this one */
    char *before; /* NULL for a new line */
    char *after;
} ScriptChange;

/* The script with other numbers, where NAN leaves an option alone. All else stays byte for byte.
 * Sets changes to a new array of ScriptChange. */
GString *batch_script_edit(const BatchScript *script, const double numbers[SBATCH_OPTIONS],
                           GArray **changes);
