#pragma once

/* When Slurm's jobs will start and end, for `brim slurm eta`: from what an advisor knows, or from
 * what Slurm shows to the user who asks. */

#include <jansson.h>

#include "drivers/slurm/state.h"

/* 1234, 1234_7 for an array's task, or 1234+1 for a part of a heterogeneous job. */
#define ETA_ID_PATTERN "^[0-9]{1,10}([_+][0-9]{1,10})?$"

typedef struct EtaQuery EtaQuery;

typedef struct {
    char *const *ids; /* none for all jobs of the user */
    int64_t uid;
    bool sees_all; /* the state has every job, so those that Slurm hides from the user are left out
                    */
    double now;
} EtaRequest;

/* The caller holds the lock for this, but not for the answer, which may take seconds. */
EtaQuery *eta_prepare(const Advisor *advisor, const EtaRequest *request);
/* An array with an object for each job. That of an unknown id has only "job". Frees the query. */
json_t *eta_answer(EtaQuery *query);

/* The same with no advisor, after learning from so many seconds of sacct. If that cannot be read,
 * it goes by the limits and sets unlearned. */
json_t *eta_read(const Control *control, const EtaRequest *request, double history,
                 GError **unlearned, GError **error);
