#pragma once

/* Prints each ended job's output in one piece, and writes its row of the joblog. A job's last file
 * is removed only once both are done. So the files that remain show `--resume` which output is
 * still owed, however the client ended. */

#include "apps/cli/client.h"
#include "apps/cli/run/results.h"
#include "apps/cli/run/resume.h"
#include "base/view.h"
#include "io/formats/joblog.h"

typedef struct RunOutput RunOutput;

/* All is borrowed, and NULL for none. */
typedef struct {
    const JobList *list;
    const Template *tag;       /* of the list; it goes before each line */
    const RunResults *results; /* take the output, in place of the streams */
    Joblog *joblog;
    int target; /* gets the jobs' standard output */
    bool keep_order;
    bool is_live; /* whole lines are printed as they come */
} OutputStyle;

RunOutput *run_output_new(Client *client, OutputStyle style, GError **error);
void run_output_destroy(RunOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunOutput, run_output_destroy)

/* Prints the new lines of that batch's running jobs, if the style is live. */
void run_output_follow(RunOutput *output, int64_t batch);
/* False if it has had this job before. */
bool run_output_add(RunOutput *output, const JobView *job);
/* For a job that an earlier run did. Any output that is owed comes in its place. */
void run_output_skip(RunOutput *output, int64_t number, Earlier earlier);
/* Returns the id up to which it has received every job of the run. */
int64_t run_output_cursor(const RunOutput *output);
/* Prints what still waits for its turn. False if any output was not delivered. */
bool run_output_finish(RunOutput *output);
