#include "drivers/queue/group.h"

#include <math.h>

#include "base/cpus.h"
#include "drivers/queue/named_groups.h"
#include "drivers/queue/processes.h"
#include "drivers/queue/resources.h"
#include "drivers/queue/spawners.h"
#include "io/host/clock.h"
#include "io/store/batches.h"
#include "io/store/jobs.h"

/* Without --max-jobs, so many run at most. They are a judgement: jobs that use under 1% of a core
 * gain little from more, and each costs a supervisor and some descriptors. */
#define JOBS_PER_CORE 128
#define MOST_JOBS 1024
/* Without --leave-mem, this share of the memory stays free, up to so many bytes. It is a judgement:
 * enough for the page cache that keeps a machine responsive. */
#define LEFT_MEMORY_SHARE 0.05
#define MOST_LEFT_MEMORY 0x1p30

bool group_batch_is_sound(const Batch *batch)
{
    cpu_set_t cpus;
    return batch->directory && cpus_parse(batch->affinity, &cpus) && batch->risk > 0 &&
           batch->risk < 1 && batch->margin >= 0 && batch->leave_cpus >= 0 && !(batch->cpus < 0) &&
           !isinf(batch->cpus) && batch->delay >= 0 && batch->not_before >= 0 &&
           (!batch_is_on_slurm(batch) ||
            (batch->slurm.most.cores >= 1 && batch->slurm.most.cores <= G_MAXINT &&
             batch->slurm.most.memory > 0 && batch->slurm.max_nodes <= ALLOCATIONS_MOST));
}

Limits group_limits(const Group *group, double cores, double memory)
{
    const Batch *batch = group->batch;
    double left_memory = fmin(LEFT_MEMORY_SHARE * memory, MOST_LEFT_MEMORY);
    /* On Slurm, -j is for each node, and --max-jobs for all together. */
    bool is_here = !batch_is_on_slurm(batch);
    Limits limits = {batch->risk,
                     batch->margin,
                     batch->leave_cpus,
                     isnan(batch->leave_mem) ? left_memory : batch->leave_mem,
                     batch->max_jobs > 0 && (is_here || batch->is_exact)
                         ? (double)batch->max_jobs
                         : fmin(JOBS_PER_CORE * ceil(cores), MOST_JOBS),
                     {[RESOURCE_PROCESSES] = is_here ? processes_limit(batch) : 0},
                     batch->delay,
                     batch->is_exact,
                     .is_build_step = batch->is_exec};
    for (size_t kind = 0; kind < RESOURCE_KINDS; kind++)
        limits.most[kind] = group->existing[kind];
    return limits;
}

/* A submitted batch leaves memory while none of its jobs runs, and --delay must outlast that. */
static double latest_start(Queue *queue, const Batch *batch)
{
    JobStates started = STATES_ALL & ~(STATE_BIT(JOB_QUEUED) | STATE_BIT(JOB_CANCELLED));
    g_autoptr(Job) job =
        store_job(queue->store, store_last_job_of(queue->store, batch->id, started));
    return job && !isnan(job->started) ? clock_steady() - fmax(clock_unix() - job->started, 0) : 0;
}

Group *group_get(Queue *queue, int64_t batch)
{
    Group *known = g_hash_table_lookup(queue->groups, &batch);
    if (known)
        return group_ref(known);
    g_autoptr(Batch) stored = store_batch(queue->store, batch);
    Group group = {.queue = queue, .references = 1};
    if (!stored || !group_batch_is_sound(stored) ||
        !resources_parse(queue, stored->resources, group.wanted, group.existing))
        return NULL;
    group.spawner = spawners_find(queue, stored->surroundings);
    if (!group.spawner)
        return NULL;
    group.spawner->references++;
    group.zone = monitor_zone(queue->monitor, stored->affinity, &group.spawner->surroundings);
    group.named = named_group_find(queue, stored->group);
    group.own.last_start = stored->delay > 0 ? latest_start(queue, stored) : 0;
    group.batch = g_steal_pointer(&stored);
    group.limits = group_limits(&group, group.zone->cores, group.zone->memory.total);
    known = g_memdup2(&group, sizeof group);
    g_hash_table_insert(queue->groups, &known->batch->id, known);
    return known;
}

/* Each config keeps to the limit, but jobs may have been submitted under several. */
const char *group_flaw(Queue *queue, int64_t batch)
{
    g_autoptr(Batch) stored = store_batch(queue->store, batch);
    return stored && group_batch_is_sound(stored) && queue->resource_names->len == RESOURCE_KINDS
               ? "over " G_STRINGIFY(RESOURCE_KINDS) " kinds of resource were in use at once"
               : GROUP_DAMAGED;
}

Group *group_ref(Group *group)
{
    group->references++;
    return group;
}

void group_unref(Group *group)
{
    if (!group || --group->references)
        return;
    g_hash_table_remove(group->queue->groups, &group->batch->id);
    group->spawner->references--;
    batch_destroy(group->batch);
    g_strfreev(group->environment);
    if (group->run)
        g_free(group->run->halted);
    g_free(group->run);
    g_free(group);
}
