#include "core/sched/terms.h"

/* A task never waits for more than the first share of the longest allocation on account of its
 * unlikely times, or for more than the second at all. Both are judgements: a prediction must
 * neither waste most of each allocation, nor keep a task from ever being tried. */
#define CAUTIOUS_SHARE 0.5
#define FRESH_SHARE 0.8

static double seconds_needed(const AllocationTerms *terms, const Task *task)
{
    double likely = fmin(task->length / terms->speed, task->time_limit);
    double high = isnan(task->time_limit) ? task->high_length / terms->speed : task->time_limit;
    if (!(terms->most_seconds > 0))
        return isnan(task->length) ? 0 : likely;
    if (isnan(high))
        return CAUTIOUS_SHARE * (terms->is_sized ? terms->most_seconds : terms->seconds);
    double needed = fmax(likely, fmin(high, CAUTIOUS_SHARE * terms->most_seconds));
    return fmin(needed, FRESH_SHARE * terms->most_seconds);
}

Verdict terms_check(const AllocationTerms *terms, const Task *task, double now)
{
    double needed = seconds_needed(terms, task), left = terms->ends_at - now;
    if (needed > left)
        return (Verdict){HOLD_TIME_LEFT, needed, .limit = fmax(left, 0)};
    double room = task_memory_room(task), memory = task->memory.bound;
    bool fits_elsewhere = room < FRESH_SHARE * terms->most_memory;
    return task->memory.is_known && memory > room && fits_elsewhere
               ? (Verdict){HOLD_TOO_SMALL, memory, .limit = room}
               : (Verdict){0};
}
