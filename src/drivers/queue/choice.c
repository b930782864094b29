#include "drivers/queue/choice.h"

#include <math.h>

#include "base/order.h"
#include "core/sched/backfill.h"
#include "drivers/queue/estimate.h"
#include "drivers/queue/group.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/spawners.h"
#include "drivers/queue/tasks.h"
#include "io/host/clock.h"

#define ESTIMATE_SECONDS 0.05
/* Owners whose loads differ by less than this take turns. */
#define SAME_CORES 0.25

static void tally_owners(Queue *queue, const GPtrArray *entries)
{
    for (guint i = 0; i < entries->len; i++) {
        Owner *owner = group_owner(((Entry *)entries->pdata[i])->group);
        *owner = (Owner){.last_start = owner->last_start};
    }
    for (guint i = 0; i < queue->actives->len; i++) {
        Active *active = queue->actives->pdata[i];
        const Load *load = &active->estimate.load;
        Owner *owner = group_owner(active->group);
        owner->cores += load->background ? 0 : load_cores(load);
        *(load->background ? &owner->background_jobs : &owner->jobs) +=
            !load->stopped && !active->waiters;
    }
}

static int by_turn(const void *a, const void *b)
{
    const Entry *left = *(Entry *const *)a, *right = *(Entry *const *)b;
    const Owner *first = group_owner(left->group), *second = group_owner(right->group);
    const int orders[] = {
        compare_numbers(left->group->batch->background, right->group->batch->background),
        compare_numbers((double)right->job->priority, (double)left->job->priority),
        compare_numbers(round(first->cores / SAME_CORES), round(second->cores / SAME_CORES)),
        compare_numbers(first->last_start, second->last_start),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
        if (orders[i])
            return orders[i];
    return compare_numbers((double)left->job->id, (double)right->job->id);
}

static Verdict check_ceiling(Group *group)
{
    const Owner *owner = group_owner(group);
    int64_t jobs = owner->jobs + (group->batch->background ? owner->background_jobs : 0);
    int64_t ceiling = group_ceiling(group);
    return (Verdict){jobs >= ceiling ? HOLD_CEILING : HOLD_NONE, (double)jobs, (double)ceiling, 0};
}

/* Limits that waiting for other jobs to end would not lift, and so earn no reservation. */
static Verdict check_own_limits(Entry *entry, double now)
{
    Verdict verdict = check_ceiling(entry->group);
    if (verdict.hold)
        return verdict;
    if (!spawners_choose(entry->group))
        return (Verdict){.hold = HOLD_SPAWNER};
    if (now > entry->estimated_at + ESTIMATE_SECONDS) {
        entry->estimate = estimate_job(entry->group, entry->job, NULL);
        entry->estimated_at = now;
    }
    verdict = tasks_check(entry);
    if (verdict.hold)
        return verdict;
    ConcurrencyLimit crowd = estimate_crowd(entry->group, entry->job,
                                            &entry->estimate.load.forecast, (double)entry->waiting);
    return concurrency_check(&crowd);
}

static Verdict check_room(Entry *entry, Reservation **reservation)
{
    Load *load = &entry->estimate.load;
    Room room = group_room(entry->group);
    Loads running = estimate_loads(entry->group);
    Verdict verdict = admission_check(&room, running, load);
    if (verdict.hold && !*reservation)
        *reservation = reservation_new(&room, running, load);
    g_free(running.at);
    load->passed = 0;
    if (verdict.hold || !*reservation)
        return verdict;
    Pass pass = reservation_pass(*reservation, load);
    int64_t head = reservation_head(*reservation);
    load->passed = pass == PASS_ENDS_FIRST ? head : 0;
    return (Verdict){pass == PASS_REFUSED ? HOLD_RESERVATION : HOLD_NONE, load->seconds,
                     reservation_start(*reservation), head};
}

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
           !memcmp(left->group->existing, right->group->existing, sizeof left->group->existing) &&
           !memcmp(left->group->wanted, right->group->wanted, sizeof left->group->wanted);
}

Entry *choice_next(Queue *queue, Look look)
{
    g_autoptr(GPtrArray) entries = lanes_entries(queue);
    if (!entries->len)
        return NULL;
    tally_owners(queue, entries);
    g_ptr_array_sort(entries, by_turn);
    g_autoptr(Reservation) reservation = NULL;
    g_autoptr(GPtrArray) held = g_ptr_array_new();
    Entry *chosen = NULL;
    double now = clock_steady();
    for (guint i = 0; i < entries->len && (!chosen || look == LOOK_ALL); i++) {
        Entry *entry = entries->pdata[i];
        if (look == LOOK_FIRST
                ? !entry->is_first
                : look == LOOK_DEEP && g_ptr_array_find_with_equal_func(held, entry, is_twin, NULL))
            continue;
        entry->verdict = check_own_limits(entry, now);
        if (!entry->verdict.hold)
            entry->verdict = check_room(entry, &reservation);
        if (entry->verdict.hold)
            g_ptr_array_add(held, entry);
        else if (!chosen)
            chosen = entry;
    }
    return chosen;
}
