#include "io/host/census.h"

#include <math.h>
#include <unistd.h>

#include "io/host/file.h"

/* The resolution of CPU times in /proc, in seconds. */
#define TICK 0.01

static int by_pid(const void *a, const void *b)
{
    return ((const Counted *)a)->process.pid - ((const Counted *)b)->process.pid;
}

Counted *census_find(const Census *census, int pid)
{
    guint place;
    return g_array_binary_search(census->processes, &(Counted){.process.pid = pid}, by_pid, &place)
               ? &g_array_index(census->processes, Counted, place)
               : NULL;
}

static void read_all(int proc, GArray *processes)
{
    DIR *listing = file_list(proc, ".");
    for (int pid; (pid = file_next_number(listing)) >= 0;) {
        Counted counted = {0};
        if (process_read(proc, pid, &counted.process) && !counted.process.is_kernel_thread)
            g_array_append_val(processes, counted);
    }
    g_array_sort(processes, by_pid);
}

static void sum_trees(Census *census)
{
    Counted *all = (Counted *)census->processes->data;
    for (guint i = 0; i < census->processes->len; i++) {
        Counted *parent = census_find(census, all[i].process.parent);
        /* A parent that is younger than its child is another process that has reused the PID. */
        if (parent && parent != &all[i] && parent->process.start <= all[i].process.start) {
            all[i].parent = parent;
            parent->waiting++;
        }
    }
    for (guint i = 0; i < census->processes->len; i++)
        if (!all[i].waiting)
            g_ptr_array_add(census->order, &all[i]);
    for (guint i = 0; i < census->order->len; i++) {
        Counted *counted = census->order->pdata[i], *parent = counted->parent;
        counted->tree_time += counted->process.cpu_time;
        if (!parent)
            continue;
        parent->tree_time += counted->tree_time;
        if (!--parent->waiting)
            g_ptr_array_add(census->order, parent);
    }
}

static void compare(Counted *counted, const Census *before, double now, double uptime)
{
    const Counted *earlier = before ? census_find(before, counted->process.pid) : NULL;
    counted->age =
        fmax(uptime - (double)counted->process.start / (double)sysconf(_SC_CLK_TCK), TICK);
    counted->is_new = !earlier || earlier->process.start != counted->process.start;
    if (counted->is_new) {
        counted->gain = counted->tree_time;
        counted->seconds = counted->age;
        return;
    }
    /* A child that is reaped while the census goes on is missing from it once. */
    counted->tree_time = fmax(counted->tree_time, earlier->tree_time);
    counted->gain = counted->tree_time - earlier->tree_time;
    counted->seconds = fmax(now - before->time, TICK);
}

Census *census_take(int proc, const Census *before, double now)
{
    Census *census = g_new(Census, 1);
    guint expected = before ? before->processes->len + 64 : 0;
    *census = (Census){now, g_array_sized_new(false, false, sizeof(Counted), expected),
                       g_ptr_array_sized_new(expected)};
    read_all(proc, census->processes);
    sum_trees(census);
    double uptime = file_read_value(proc, "uptime", "");
    for (guint i = 0; i < census->processes->len; i++)
        compare(&g_array_index(census->processes, Counted, i), before, now, uptime);
    return census;
}

void census_destroy(Census *census)
{
    if (census) {
        g_array_unref(census->processes);
        g_ptr_array_unref(census->order);
    }
    g_free(census);
}
