#include "core/sched/lease.h"

/* A task never waits for more than the first share of the longest lease on account of its unlikely
 * times, or for more than the second at all. Both are judgements: a prediction must neither waste
 * most of each lease, nor keep a task from ever being tried. */
#define CAUTIOUS_SHARE 0.5
#define FRESH_SHARE 0.8

static double seconds_needed(const Lease *lease, const Task *task)
{
    double likely = fmin(task->length / lease->speed, task->time_limit);
    double high = fmin(task->high_length / lease->speed, task->time_limit);
    if (!(lease->most_seconds > 0))
        return isnan(task->length) ? 0 : likely;
    if (isnan(high))
        return CAUTIOUS_SHARE * (lease->is_sized ? lease->most_seconds : lease->seconds);
    double needed = fmax(likely, fmin(high, CAUTIOUS_SHARE * lease->most_seconds));
    return fmin(needed, FRESH_SHARE * lease->most_seconds);
}

Verdict lease_check(const Lease *lease, const Task *task, double now)
{
    double needed = seconds_needed(lease, task), left = lease->ends_at - now;
    if (needed > left)
        return (Verdict){HOLD_LEASE_TIME, needed, .limit = fmax(left, 0)};
    double room = task_memory_room(task), memory = task->memory.bound;
    bool fits_elsewhere = room < FRESH_SHARE * lease->most_memory;
    return task->memory.is_known && memory > room && fits_elsewhere
               ? (Verdict){HOLD_LEASE_MEMORY, memory, .limit = room}
               : (Verdict){0};
}
