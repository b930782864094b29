#pragma once

/* Between the options of sbatch, which are for a node, a task or a CPU, and a whole job's request.
 * script may be NULL, for options on the command line. */

#include "base/logged.h"
#include "io/formats/batch_script.h"

/* Overwrites the job's requests with those that the script states. The job should come with those
 * of its latest run, which show the site's defaults. */
void batch_request_read(const BatchScript *script, LoggedJob *job);

typedef struct {
    double memory; /* bytes */
    double limit;  /* seconds */
    double cpus;
} JobTotals;

typedef struct {
    double numbers[SBATCH_OPTIONS]; /* for batch_script_edit */
    JobTotals totals;               /* what the job then asks for */
    /* Accounting has the sum over all nodes, any of which may need most of it. Where that is
     * allowed for, these say what would do if memory is used evenly. Else the number is NAN. */
    SbatchOption memory_option;
    double even_memory;
} BatchRequest;

/* The options that give the job at least the wanted totals, where NAN keeps a request. It never
 * changes the number of tasks or nodes, and changes CPUs only by a --cpus-per-task that is there.
 */
BatchRequest batch_request_change(const BatchScript *script, const LoggedJob *job,
                                  JobTotals wanted);
