#include "drivers/queue/processes.h"

#include <unistd.h>

double processes_limit(const Batch *batch)
{
    /* The kernel does not hold root to it. */
    if (!getuid() || !batch->rlimits || g_strv_length(batch->rlimits) <= RLIMIT_NPROC)
        return 0;
    return g_ascii_strtod(batch->rlimits[RLIMIT_NPROC], NULL);
}

static double least_limit(const Queue *queue)
{
    double least = INFINITY;
    GHashTableIter each;
    g_hash_table_iter_init(&each, queue->groups);
    for (void *group; g_hash_table_iter_next(&each, NULL, &group);) {
        double limit = ((const Group *)group)->limits.most[RESOURCE_PROCESSES];
        least = limit > 0 ? fmin(least, limit) : least;
    }
    return least;
}

void processes_read(Queue *queue)
{
    for (guint i = 0; i < queue->spawners->len; i++) {
        Spawner *spawner = queue->spawners->pdata[i];
        spawner->pool.capacity[RESOURCE_PROCESSES] = cgroups_spare_tasks(spawner->cgroups);
    }
    double own = 0;
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        active->group->spawner->pool.capacity[RESOURCE_PROCESSES] += active->processes;
        own += active->processes;
    }
    const Machine *machine = monitor_machine(queue->monitor);
    Pool *pool = monitor_pool(queue->monitor);
    double all = machine_tasks(machine);
    /* Telling the user's processes from all others takes a scan, so it is done only near a limit.
     */
    if (2 * (all - own + pool->used[RESOURCE_PROCESSES]) > least_limit(queue))
        all = machine_own_tasks(machine);
    pool->others[RESOURCE_PROCESSES] = all - own;
    queue->has_read_processes = true;
}
