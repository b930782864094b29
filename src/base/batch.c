#include "base/batch.h"

#include <math.h>

#include "base/hash.h"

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
    FIELD(Batch, "after_any", WORDS, after_any),
    FIELD(Batch, "not_before", REAL, not_before),
    FIELD(Batch, "delay", REAL, delay),
    FIELD(Batch, "group_name", BYTES, group),
    FIELD(Batch, "hook", WORDS, hook),
    FIELD(Batch, "job_hook", WORDS, job_hook),
    FIELD(Batch, "is_exact", FLAG, is_exact),
    FIELD(Batch, "is_array", FLAG, is_array),
    FIELD(Batch, "is_open", FLAG, is_open),
    FIELD(Batch, "is_hooked", FLAG, is_hooked),
    FIELD(Batch, "has_marks", FLAG, has_marks),
    FIELD(Batch, "is_exec", FLAG, is_exec),
    FIELD(Batch, "max_nodes", INTEGER, slurm.max_nodes),
    FIELD(Batch, "slurm_options", WORDS, slurm.options),
    FIELD(Batch, "node_cores", REAL, slurm.most.cores),
    FIELD(Batch, "node_memory", REAL, slurm.most.memory),
    FIELD(Batch, "node_seconds", REAL, slurm.most.seconds),
    FIELD(Batch, "node_gpus", REAL, slurm.most.gpus),
    FIELD(Batch, "nodes", WORDS, slurm.nodes),
    FIELD(Batch, "nodes_end", REAL, slurm.ends_at),
    FIELD(Batch, "cluster_file", BYTES, slurm.cluster_file),
    FIELD(Batch, "energy_weight", REAL, slurm.energy_weight),
    FIELD(Batch, "has_cores", FLAG, slurm.has_cores),
    FIELD(Batch, "has_memory", FLAG, slurm.has_memory),
    FIELD(Batch, "has_time", FLAG, slurm.has_time),
    FIELD(Batch, "has_gpus", FLAG, slurm.has_gpus),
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

bool batch_is_own_owner(const Batch *batch)
{
    return batch->attached || batch_is_on_slurm(batch) ||
           (batch->is_array && (batch->is_exact || batch->delay > 0));
}

int64_t batch_lane(const Batch *batch)
{
    if (batch->attached)
        return batch->id;
    g_autoptr(GString) needs = g_string_new(batch->affinity);
    g_string_append_printf(needs, "%c%" G_GINT64_FORMAT, batch->background ? 'b' : 'f',
                           batch->surroundings);
    for (char **resource = batch->resources; resource && *resource; resource++)
        g_string_append_len(needs, *resource, (gssize)strcspn(*resource, "=") + 1);
    if (batch->group)
        g_string_append_printf(needs, " in %s", batch->group);
    if (batch_is_own_owner(batch))
        g_string_append_printf(needs, " of %s", batch->token);
    else if (batch->is_exact)
        g_string_append(needs, " exactly");
    return -1 - hash_text(needs->str);
}
