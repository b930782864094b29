#include "drivers/queue/allocation.h"

#include "drivers/queue/group.h"
#include "drivers/queue/job_task.h"
#include "io/host/clock.h"

Allocation *allocation_new(Broker *broker, AllocationState state)
{
    Allocation *allocation = g_new(Allocation, 1);
    *allocation = (Allocation){broker, state, .actives = g_ptr_array_new(), .cost = INFINITY};
    return allocation;
}

static AllocationTerms terms_of(const Allocation *allocation, double speed)
{
    const SlurmTarget *target = &allocation->broker->group->batch->slurm;
    const AllocationState *state = &allocation->state;
    AllocationTerms terms = {.ends_at = clock_steady() + (state->ends_at - clock_unix()),
                             .seconds = state->given.seconds,
                             .speed = speed,
                             .is_sized = !isnan(state->asked.seconds)};
    if (target->nodes)
        return terms;
    /* Where Slurm gave less than was asked for, the next one would get no more. */
    bool is_cut = state->given.seconds < state->asked.seconds - 1;
    terms.most_seconds = target->has_time || is_cut ? terms.seconds : target->most.seconds;
    terms.most_memory = target->has_memory || state->given.memory < state->asked.memory / 2
                            ? 0
                            : target->most.memory;
    return terms;
}

void allocation_open(Allocation *allocation)
{
    const Broker *broker = allocation->broker;
    Queue *queue = broker->group->queue;
    const AllocationSize *size = &allocation->state.given;
    const char *name = allocation->state.node;
    const NodeCost *known = name ? g_hash_table_lookup(broker->costs, name) : NULL;
    allocation->cost = known ? known->cost : INFINITY;
    allocation->terms = terms_of(allocation, known ? known->speed : 1);
    allocation->limits = group_limits(broker->group, size->cores, size->memory);
    allocation->pool = pool_new();
    allocation->pool.capacity[RESOURCE_MEMORY] = size->memory;
    allocation->calibration = queue->calibration;
    SchedulerParams params = job_task_params(queue);
    params.controller = &allocation->calibration;
    allocation->scheduler = scheduler_new(&params);
    allocation->node =
        scheduler_add_node(allocation->scheduler, node_new(size->cores, NULL, NULL, 0));
    allocation->node->terms = &allocation->terms;
    allocation->opened_at = allocation->busy_at = allocation->reported_at = clock_steady();
    allocation->has_news = true;
}

void allocation_destroy(Allocation *allocation)
{
    g_ptr_array_unref(allocation->actives);
    scheduler_destroy(allocation->scheduler);
    allocation_state_clear(&allocation->state);
    g_free(allocation);
}

void allocation_offer(Allocation *allocation, JobTask *own)
{
    const Batch *batch = allocation->broker->group->batch;
    Task *task = &own->task;
    if (task->node != allocation->node)
        task->estimated_at = -INFINITY;
    task->node = allocation->node;
    task->limits = &allocation->limits;
    task->owner = &allocation->owner;
    task->pools[0] = &allocation->pool;
    task->pools[1] = task->pools[2] = NULL;
    task->usage.window.request =
        fmin(isnan(batch->cpus) ? 1 : batch->cpus, allocation->node->cores);
    /* The node is the batch's own, so there is nobody to give way to. */
    task->is_background = false;
    task->verdict = (Verdict){0};
    allocation->owner.last_start = allocation->broker->group->own.last_start;
}
