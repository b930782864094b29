#include "io/formats/plausibility.h"

#include <math.h>
#include <stdbool.h>

#include "base/units.h"

/* A mean use above this many requests suggests a wrong unit. A judgement: single tasks do pass
 * their requests, but not all of them this far and all the time. */
#define MOST_USE_OVER_REQUEST 2
/* A mean request of this many cores, of which under this share is used, suggests that requests are
 * in another unit. Both are judgements. */
#define LARGE_REQUEST 50
#define LEAST_USE_OVER_REQUEST 0.005
/* If more than this share of samples repeat a task and a time, the task column is probably wrong. A
 * judgement. */
#define MOST_REPEATS 0.25

static void check_cores(Trace *trace)
{
    double use = 0, requests = 0;
    for (size_t row = 0; row < trace->row_count; row++) {
        use += trace->cpu[row];
        requests += trace->request[row];
    }
    double ratio = use / requests, request = requests / (double)trace->row_count;
    if (ratio > MOST_USE_OVER_REQUEST)
        g_ptr_array_add(
            trace->warnings,
            g_strdup_printf(
                "CPU use is %.*f times the request on average, so it may be in percent, millicores "
                "or CPU seconds. It was read as cores. In a table, give the unit in the heading, "
                "as `cpu (%% of a core)` or `cpu (%% of request)`.",
                ratio < 10, ratio));
    else if (ratio < LEAST_USE_OVER_REQUEST && request >= LARGE_REQUEST)
        g_ptr_array_add(
            trace->warnings,
            g_strdup_printf("The mean request is %s, of which %s is used, so requests may be in "
                            "millicores or shares. They were read as cores. In a table, give the "
                            "unit in the heading, as `request (millicores)`.",
                            units_named_cores(request).text, units_share(ratio).text));
}

/* Nobody samples every 60,000 seconds, but many do every 60,000 milliseconds. */
static void check_step(Trace *trace)
{
    const double hour = 3600, month = 31 * 86400.0, interval = trace->interval;
    bool is_round = fmod(interval, 1000) == 0 && fmod(interval, hour) != 0;
    if (interval > month || (interval >= 5000 && is_round))
        g_ptr_array_add(
            trace->warnings,
            g_strdup_printf(
                "The samples are %s seconds apart, so time may be in milliseconds or microseconds. "
                "Give the unit in the heading, as `time [ms]` or `time [us]`.",
                units_count(interval).text));
}

/* With a step no longer than the interval, only samples of one moment are averaged. */
static void check_repeats(Trace *trace)
{
    double merged = (double)trace->repairs.merged,
           share = merged / (merged + (double)trace->row_count);
    if (trace->step == trace->interval && share > MOST_REPEATS)
        g_ptr_array_add(trace->warnings,
                        g_strdup_printf("%s of the samples repeat a task and a time, and were "
                                        "averaged. If they are of different tasks, give those ids "
                                        "of their own.",
                                        units_share(share).text));
}

/* Ids that look alike are only warned of and not joined, since Slurm writes a job's first step that
 * way. */
static void check_ids(Trace *trace)
{
    g_autoptr(GHashTable) shortened = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const TraceTask *end = trace->tasks + trace->task_count, *task;
    for (task = trace->tasks; task < end; task++) {
        size_t digits = strspn(task->id, G_CSET_DIGITS);
        if (digits && g_str_has_prefix(task->id + digits, ".0") &&
            !strcspn(task->id + digits + 2, "\t"))
            g_hash_table_add(
                shortened, g_strdup_printf("%.*s%s", (int)digits, task->id, task->id + digits + 2));
    }
    for (task = trace->tasks; task < end && !g_hash_table_contains(shortened, task->id);)
        task++;
    if (task < end)
        g_ptr_array_add(
            trace->warnings,
            g_strdup(
                "Some task ids differ only as 5 and 5.0 do, and were read as different tasks."));
}

void plausibility_check(Trace *trace)
{
    check_cores(trace);
    check_step(trace);
    check_repeats(trace);
    check_ids(trace);
}
