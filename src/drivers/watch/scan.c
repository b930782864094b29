#include "drivers/watch/scan.h"

#include <math.h>

#include "drivers/watch/host_load.h"
#include "drivers/watch/subject.h"
#include "io/host/clock.h"

/* One that has been idle for this long, and is too small to learn from, is let go. */
#define PATIENCE_SECONDS 600

static void settle_departures(Watch *watch, double before)
{
    const Census *census = watch->census;
    g_autoptr(GList) subjects = g_hash_table_get_values(watch->subjects);
    for (const GList *link = subjects; link; link = link->next) {
        Subject *subject = link->data;
        const Counted *counted = census_find(census, subject->process.pid);
        bool is_there = counted && counted->process.start == subject->process.start;
        bool is_dull = census->time > subject->busy_at + PATIENCE_SECONDS &&
                       subject->underway.so_far.run.cpu_time < watch->rules.min_cpu;
        if (is_there && process_has_ended(&counted->process))
            subject_end(subject, counted->tree_time, census->time);
        else if (is_there ? is_dull : subject_lives_on(subject))
            g_hash_table_remove(watch->subjects, GINT_TO_POINTER(subject->process.pid));
        else if (!is_there)
            subject_end(subject, NAN, (before + census->time) / 2);
    }
}

static Subject *subject_of(Watch *watch, const Counted *counted, bool is_wanted)
{
    Subject *subject = g_hash_table_lookup(watch->subjects, GINT_TO_POINTER(counted->process.pid));
    if (subject && subject_has_execed(subject, &counted->process)) {
        subject_end(subject, NAN, subject->seen_at);
        return subject_adopt(watch, counted, true);
    }
    if (subject || process_has_ended(&counted->process))
        return subject;
    is_wanted |= counted->gain >= watch->rules.min_use * counted->seconds;
    return is_wanted ? subject_adopt(watch, counted, false) : NULL;
}

static void pass_up(Below *above, Below below, const Subject *subject, const Counted *counted)
{
    above->gain += subject ? counted->gain : below.gain;
    above->demand += subject ? subject->latest.demand : below.demand;
    if (subject && subject->latest.direct_demand > below.worker_demand) {
        below.worker = counted->process.pid;
        below.worker_demand = subject->latest.direct_demand;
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
    g_autofree Below *below = g_new0(Below, census->processes->len + 1);
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(wanted, GINT_TO_POINTER(pids[i]));
    double newcomers = 0;
    for (guint i = 0; i < census->order->len; i++) {
        const Counted *counted = census->order->pdata[i];
        Subject *subject = subject_of(
            watch, counted, g_hash_table_contains(wanted, GINT_TO_POINTER(counted->process.pid)));
        if (subject)
            subject_sample(subject, counted, below[counted - first], is_periodic);
        if (counted->parent)
            pass_up(&below[counted->parent - first], below[counted - first], subject, counted);
        newcomers +=
            counted->is_new && (subject ? subject_is_busy(subject) : counted->process.state == 'R');
    }
    return newcomers;
}

void scan_take(Watch *watch, double now, bool is_periodic, const int *pids, size_t count)
{
    double cpu_time = clock_cpu_of(0);
    g_autoptr(Census) before = watch->census;
    watch->census = census_take(machine_proc(watch->machine), before, now);
    settle_departures(watch, before ? before->time : now);
    double newcomers = sample_all(watch, is_periodic, pids, count);
    host_load_read(watch, before ? now - before->time : NAN, newcomers);
    watch->scans++;
    watch->has_news = true;
    watch->scan_cost = clock_cpu_of(0) - cpu_time;
}

void scan_drop(Watch *watch)
{
    g_hash_table_remove_all(watch->subjects);
    g_clear_pointer(&watch->census, census_destroy);
    watch->scans = 0;
    watch->host_load.ended = watch->host_load.ended_cpu_time = 0;
    archive_trim(watch->archive);
}
