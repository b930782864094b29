#include "drivers/watch/scan.h"

#include <math.h>

#include "drivers/watch/followed.h"
#include "drivers/watch/host_load.h"
#include "io/host/clock.h"

/* One that has been idle for this long, and is too small to learn from, is no longer followed. A
 * judgement: it is followed again as soon as it is busy. */
#define IDLE_SECONDS 600

static void drop_ended(Watch *watch, double before)
{
    const Census *census = watch->census;
    g_autoptr(GList) processes = g_hash_table_get_values(watch->processes);
    for (const GList *link = processes; link; link = link->next) {
        FollowedProcess *followed = link->data;
        const Counted *counted = census_find(census, followed->process.pid);
        bool is_there = counted && counted->process.start == followed->process.start;
        bool is_idle = census->time > followed->busy_at + IDLE_SECONDS &&
                       followed->running.so_far.run.cpu_time < watch->rules.min_cpu;
        if (is_there && process_has_ended(&counted->process))
            followed_end(followed, counted->tree_time, census->time);
        else if (is_there ? is_idle : followed_is_alive(followed))
            g_hash_table_remove(watch->processes, GINT_TO_POINTER(followed->process.pid));
        else if (!is_there)
            followed_end(followed, NAN, (before + census->time) / 2);
    }
}

static FollowedProcess *followed_of(Watch *watch, const Counted *counted, bool is_wanted)
{
    FollowedProcess *followed =
        g_hash_table_lookup(watch->processes, GINT_TO_POINTER(counted->process.pid));
    if (followed && followed_has_execed(followed, &counted->process)) {
        followed_end(followed, NAN, followed->seen_at);
        return followed_new(watch, counted, true);
    }
    if (followed || process_has_ended(&counted->process))
        return followed;
    is_wanted |= counted->gain >= watch->rules.min_use * counted->seconds;
    return is_wanted ? followed_new(watch, counted, false) : NULL;
}

static void pass_up(DescendantUse *above, DescendantUse below, const FollowedProcess *followed,
                    const Counted *counted)
{
    above->gain += followed ? counted->gain : below.gain;
    above->demand += followed ? followed->latest.demand : below.demand;
    if (followed && followed->latest.direct_demand > below.worker_demand) {
        below.worker = counted->process.pid;
        below.worker_demand = followed->latest.direct_demand;
    }
    if (below.worker_demand > above->worker_demand) {
        above->worker = below.worker;
        above->worker_demand = below.worker_demand;
    }
}

/* Returns how many busy processes have started since the scan before. */
static double sample_all(Watch *watch, bool is_periodic, const int *pids, size_t count)
{
    const Census *census = watch->census;
    const Counted *first = (const Counted *)census->processes->data;
    g_autofree DescendantUse *below = g_new0(DescendantUse, census->processes->len + 1);
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(wanted, GINT_TO_POINTER(pids[i]));
    double newcomers = 0;
    for (guint i = 0; i < census->order->len; i++) {
        const Counted *counted = census->order->pdata[i];
        FollowedProcess *followed = followed_of(
            watch, counted, g_hash_table_contains(wanted, GINT_TO_POINTER(counted->process.pid)));
        if (followed)
            followed_sample(followed, counted, below[counted - first], is_periodic);
        if (counted->parent)
            pass_up(&below[counted->parent - first], below[counted - first], followed, counted);
        newcomers += counted->is_new &&
                     (followed ? followed_is_busy(followed) : counted->process.state == 'R');
    }
    return newcomers;
}

void scan_take(Watch *watch, double now, bool is_periodic, const int *pids, size_t count)
{
    double cpu_time = clock_cpu_of(0);
    g_autoptr(Census) before = watch->census;
    watch->census = census_take(machine_proc(watch->machine), before, now);
    drop_ended(watch, before ? before->time : now);
    double newcomers = sample_all(watch, is_periodic, pids, count);
    host_load_read(watch, before ? now - before->time : NAN, newcomers);
    watch->scans++;
    watch->has_changed = true;
    watch->scan_cost = clock_cpu_of(0) - cpu_time;
}

void scan_drop(Watch *watch)
{
    g_hash_table_remove_all(watch->processes);
    g_clear_pointer(&watch->census, census_destroy);
    watch->scans = 0;
    watch->host_load.ended = watch->host_load.ended_cpu_time = 0;
    process_history_trim(watch->history);
}
