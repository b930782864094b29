#pragma once

/* Hands each ended job's output to the user, whole, and writes its row of the joblog. */

#include "cli/client.h"
#include "formats/joblog.h"
#include "model/view.h"

typedef struct RunOutput RunOutput;

typedef struct {
    bool keep_order;
    int target;     /* gets the jobs' standard output */
    Joblog *joblog; /* borrowed; NULL for none */
} OutputStyle;

/* commands has an entry for each job number, which is NULL for a job that does not run. */
RunOutput *run_output_new(Client *client, const GPtrArray *commands, OutputStyle style);
void run_output_destroy(RunOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunOutput, run_output_destroy)

/* False if it has had this job before. */
bool run_output_add(RunOutput *output, const JobView *job);
/* Prints what still waits for its turn. False if any output was not delivered. */
bool run_output_finish(RunOutput *output);
