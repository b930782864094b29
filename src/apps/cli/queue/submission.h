#pragma once

/* Puts a list of jobs into the queue as one batch, for `submit` and `run --detach`. */

#include "apps/cli/run/input.h"

typedef struct {
    Batch *batch;
    JobList *list;
    const Template *output; /* of the list; NULL for none */
    char *const *indices;   /* of --array, one for each job; or NULL */
    bool as_json;
    bool is_quiet;
} Submission;

/* Refuses input that lasts only as long as this process. */
bool submission_check_input(const RunInput *input, char *const *operands, const Batch *batch,
                            GError **error);
/* Checks all jobs, stores them page by page, and prints the batch's id. */
bool submission_send(const Submission *submission, GError **error);
