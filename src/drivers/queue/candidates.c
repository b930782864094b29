#include "drivers/queue/candidates.h"

#include "drivers/queue/lanes.h"
#include "drivers/queue/neighbours.h"
#include "drivers/queue/processes.h"
#include "drivers/queue/resources.h"
#include "drivers/queue/spawners.h"
#include "drivers/queue/timers.h"
#include "io/host/clock.h"

static bool same_or_both_unknown(double left, double right)
{
    return left == right || (isnan(left) && isnan(right));
}

static gboolean is_twin(const void *a, const void *b)
{
    const Entry *left = a, *right = b;
    const Batch *first = left->group->batch, *second = right->group->batch;
    return left->job->lane == right->job->lane &&
           left->job->signature.key[MATCH_SETTINGS] == right->job->signature.key[MATCH_SETTINGS] &&
           same_or_both_unknown(first->cpus, second->cpus) &&
           same_or_both_unknown(first->memory, second->memory) &&
           same_or_both_unknown(first->limit, second->limit) &&
           same_or_both_unknown(first->leave_mem, second->leave_mem) &&
           first->leave_cpus == second->leave_cpus && first->risk == second->risk &&
           first->margin == second->margin && first->max_jobs == second->max_jobs &&
           first->delay == second->delay &&
           !memcmp(left->group->existing, right->group->existing, sizeof left->group->existing) &&
           resources_are_equal(left->group, right->group);
}

static GPtrArray *gather(Queue *queue, Look look)
{
    g_autoptr(GPtrArray) entries = lanes_entries(queue);
    GPtrArray *candidates = g_ptr_array_new();
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = entries->pdata[i];
        if (batch_is_on_slurm(entry->group->batch))
            continue;
        if (look == LOOK_FIRST ? !entry->is_first
                               : look == LOOK_DEEP && g_ptr_array_find_with_equal_func(
                                                          candidates, entry, is_twin, NULL))
            continue;
        entry->own.task.verdict = (Verdict){0};
        resources_limit(entry->group, NULL);
        if (spawners_choose(entry->group))
            g_ptr_array_add(candidates, entry);
    }
    neighbours_apply(queue);
    if (candidates->len && queue->actives->len && !queue->has_read_processes)
        processes_read(queue);
    return candidates;
}

Action candidates_decide(Queue *queue, Look look)
{
    g_autoptr(GPtrArray) candidates = gather(queue, look);
    Action action = scheduler_decide(queue->scheduler, clock_steady(),
                                     (Tasks){(Task *const *)candidates->pdata, candidates->len});
    if (!action.kind && action.seconds > 0)
        timer_arm(queue, &queue->dispatcher, action.seconds);
    return action;
}

void candidates_judge(Queue *queue, Look look)
{
    g_autoptr(GPtrArray) candidates = gather(queue, look);
    scheduler_judge(queue->scheduler, clock_steady(),
                    (Tasks){(Task *const *)candidates->pdata, candidates->len});
}
