#pragma once

/* What `brim advise` was asked, and the jobs that it answers from. */

#include "apps/cli/input_options.h"
#include "base/logged.h"

typedef enum {
    FROM_IMPORTED,
    FROM_SACCT,
    FROM_LOGS,
    FROM_QUEUE,
} JobSource;

typedef struct {
    /* At most one of these three is set. With none, and no name, it is about all kinds. */
    const char *id;
    const char *script;
    char *const *command;
    LoggedJob job; /* what the options say of it; the user is NULL unless named */
    double count;  /* NAN unless stated */
    double risk;

    GPtrArray *logs; /* paths; NULL ends them */
    JobSource source;
    double since;
    InputOptions input;

    gboolean edits;
    gboolean as_json;
    gboolean as_csv;
    char *html;
    char *nextflow;
    char *snakemake;
    char *typed; /* the whole command line, for a page */
} Question;

/* The jobs of the logs, of sacct or of the accounting store, in order of their ends. With an id,
 * they are that job's user's, and it sets found to the job or its array's tasks, even if that
 * fails. From sacct those need not have ended. */
JobLog *question_read_jobs(Question *question, JobLog **found, GError **error);
