#include "base/batch.h"

#include <math.h>

const Field batch_fields[] = {
    FIELD(Batch, "id", INTEGER, id),
    FIELD(Batch, "token", BYTES, token),
    FIELD(Batch, "submitted", REAL, submitted),
    FIELD(Batch, "name", BYTES, name),
    FIELD(Batch, "attached", FLAG, attached),
    FIELD(Batch, "client_pid", INTEGER, client_pid),
    FIELD(Batch, "client_start", INTEGER, client_start),
    FIELD(Batch, "list", INTEGER, list),
    FIELD(Batch, "joblog", INTEGER, joblog),
    FIELD(Batch, "surroundings", INTEGER, surroundings),
    FIELD(Batch, "has_input", FLAG, has_input),
    FIELD(Batch, "resumed", FLAG, resumed),
    FIELD(Batch, "environment", INTEGER, environment),
    FIELD(Batch, "directory", BYTES, directory),
    FIELD(Batch, "umask", INTEGER, umask),
    FIELD(Batch, "nice", INTEGER, nice),
    FIELD(Batch, "policy", INTEGER, policy),
    FIELD(Batch, "io_priority", INTEGER, io_priority),
    FIELD(Batch, "affinity", BYTES, affinity),
    FIELD(Batch, "rlimits", WORDS, rlimits),
    FIELD(Batch, "risk", REAL, risk),
    FIELD(Batch, "margin", REAL, margin),
    FIELD(Batch, "leave_cpus", REAL, leave_cpus),
    FIELD(Batch, "leave_mem", REAL, leave_mem),
    FIELD(Batch, "max_jobs", INTEGER, max_jobs),
    FIELD(Batch, "cpus", REAL, cpus),
    FIELD(Batch, "memory", REAL, memory),
    FIELD(Batch, "time_limit", REAL, limit),
    FIELD(Batch, "resources", WORDS, resources),
    FIELD(Batch, "after_jobs", WORDS, after),
    FIELD(Batch, "priority", INTEGER, priority),
    FIELD(Batch, "background", FLAG, background),
    FIELD(Batch, "in_order", FLAG, in_order),
    FIELD(Batch, "retries", INTEGER, retries),
    FIELD(Batch, "halt_after", INTEGER, halt_after),
    FIELD(Batch, "halt_now", FLAG, halt_now),
    {0},
};

Batch *batch_new(void)
{
    Batch *batch = g_new0(Batch, 1);
    batch->leave_mem = batch->cpus = batch->memory = batch->limit = NAN;
    return batch;
}

void batch_destroy(Batch *batch)
{
    if (batch)
        fields_clear(batch_fields, batch);
    g_free(batch);
}
