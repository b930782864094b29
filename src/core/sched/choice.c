#include "core/sched/choice.h"

#include "base/order.h"
#include "core/sched/constraints.h"

/* Owners whose cores differ by less take turns. It is a judgement: forecasts are no more exact. */
#define SAME_CORES 0.25

static int by_turn(const void *a, const void *b)
{
    static const Owner nobody;
    const Task *left = *(Task *const *)a, *right = *(Task *const *)b;
    const Owner *first = left->owner ? left->owner : &nobody;
    const Owner *second = right->owner ? right->owner : &nobody;
    const int orders[] = {
        compare_numbers(left->is_background, right->is_background),
        compare_numbers((double)right->priority, (double)left->priority),
        compare_numbers(round(first->cores / SAME_CORES), round(second->cores / SAME_CORES)),
        compare_numbers(first->last_start, second->last_start),
        compare_numbers((double)right->rank, (double)left->rank),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
        if (orders[i])
            return orders[i];
    return compare_numbers((double)left->id, (double)right->id);
}

Task **choice_order(Tasks waiting)
{
    Task **order = g_memdup2(waiting.at, waiting.count * sizeof *order);
    if (order)
        qsort(order, waiting.count, sizeof *order, by_turn);
    return order;
}

/* Resource 0 is the CPU. A task that runs gives back its mean, and one that would pass takes its
 * high, so that errors spare the reservation. */
static double holding(const void *holder, size_t index, const void *data)
{
    const Choice *choice = data;
    const Task *task = holder, *head = choice->first_held;
    const Demand *demand = &task->demand;
    bool outlasts = task->state != TASK_WAITING && task->expected_end > choice->empty_at;
    bool ignores_cpu =
        head->limits->is_exact || (task->state == TASK_WAITING && task->limits->is_exact);
    if (!index && (outlasts || ignores_cpu || !node_counts(head->node, head, task)))
        return 0;
    if (!index)
        return task->state == TASK_WAITING
                   ? fmax(demand->highest, fmax(demand->first_step.together, demand->life.together))
                   : demand->mean;
    size_t pool = (index - 1) / RESOURCES, resource = (index - 1) % RESOURCES;
    return task->pools[pool] == head->pools[pool] ? task->needs[resource] : 0;
}

/* Any task starts on a node that is as good as empty, so it need not wait for the idle tasks and
 * the foreign ones that are left by then. They may never end. */
static double time_of_empty(const Choice *choice)
{
    const Task *head = choice->first_held;
    double left = 0;
    for (guint i = 0; i < choice->releases->len; i++) {
        const Task *task = g_array_index(choice->releases, Release, i).task;
        if (node_counts(head->node, head, task) && (head->is_background || !task->is_foreign))
            left += task->demand.highest;
        if (left >= constraints_negligible_cores(head->node))
            return task->expected_end;
    }
    return choice->now;
}

static void reserve(Choice *choice)
{
    const Task *head = choice->first_held;
    choice->empty_at = time_of_empty(choice);
    choice->spare[0] = head->limits->is_exact
                           ? INFINITY
                           : constraints_spare_cores(choice->cluster, head->node, head);
    for (size_t i = 1; i < CHOICE_RESOURCES; i++) {
        const Pool *pool = head->pools[(i - 1) / RESOURCES];
        size_t resource = (i - 1) % RESOURCES;
        choice->spare[i] = pool && head->needs[resource] > 0
                               ? pool_room(pool, head->limits, resource) - pool->used[resource] -
                                     head->needs[resource]
                               : INFINITY;
    }
    choice->reservation = (Reservation){holding, choice, CHOICE_RESOURCES, choice->spare, 0};
    reservation_make(&choice->reservation, choice->releases, choice->now);
    /* A task that is too wide starts once the node is as good as empty. */
    if (choice->spare[0] < 0)
        choice->spare[0] = IDLE_CORES;
}

NodeState *choice_judge(Choice *choice, Task *task)
{
    const Cluster *cluster = choice->cluster;
    if (!task->node) {
        NodeState *node = cluster->params.placer->choose(cluster, task);
        task->verdict = (Verdict){.hold = node ? HOLD_NONE : HOLD_NO_NODE};
        return node;
    }
    task->verdict = constraints_check(cluster, task->node, task);
    task->passed = 0;
    if (!choice->first_held && hold_earns_reservation(task->verdict.hold))
        choice->first_held = task;
    if (task->verdict.hold || !choice->first_held)
        return task->verdict.hold ? NULL : task->node;
    if (!choice->reservation.spare)
        reserve(choice);
    Passage passage = reservation_pass(&choice->reservation, task, choice->now + task->seconds);
    task->passed = passage == PASS_ENDS_FIRST ? choice->first_held->id : 0;
    if (!passage)
        task->verdict =
            (Verdict){HOLD_RESERVATION, task->seconds, choice->reservation.start - choice->now,
                      .subject = choice->first_held->id};
    return passage ? task->node : NULL;
}
