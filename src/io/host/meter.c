#include "io/host/meter.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>

#include "core/cpu/demand.h"
#include "io/host/file.h"
#include "io/host/process.h"

struct Meter {
    int proc;
    int cgroup_parent;
    double sampled_at;
    double cpu_time;   /* accounted for so far */
    double wait_ratio; /* of the latest sample; NAN before the first */
    GArray *threads;   /* as of the latest sample, by id */
    bool was_asleep;   /* then */
};

typedef struct {
    GArray *threads;
    double cpu_time;
    double memory;
    double disk_bytes;
    bool is_runnable;
} Scan;

/* Sums over some threads within one interval. */
typedef struct {
    double run;
    double wait;
    double demand;
} ThreadSums;

Meter *meter_new(int proc, int cgroup_parent, double now)
{
    Meter *meter = g_new(Meter, 1);
    *meter = (Meter){.proc = proc,
                     .cgroup_parent = cgroup_parent,
                     .sampled_at = now,
                     .wait_ratio = NAN,
                     .threads = g_array_new(false, false, sizeof(Thread))};
    return meter;
}

void meter_destroy(Meter *meter)
{
    if (meter)
        g_array_unref(meter->threads);
    g_free(meter);
}

static void scan_process(const Process *process, void *data)
{
    Scan *scan = data;
    scan->cpu_time += process->cpu_time;
    scan->is_runnable |= process->state == 'R';
    scan->memory += process->memory;
    char text[512];
    file_read(process->directory, "io", text, sizeof text);
    scan->disk_bytes += fmax(0, file_value(text, "read_bytes:") + file_value(text, "write_bytes:"));
}

static void scan_thread(const Thread *thread, void *data)
{
    g_array_append_vals(((Scan *)data)->threads, thread, 1);
}

static int by_id(const void *a, const void *b)
{
    return ((const Thread *)a)->id - ((const Thread *)b)->id;
}

static Scan scan_tree(const Meter *meter, int root)
{
    Scan scan = {.threads = g_array_new(false, false, sizeof(Thread))};
    Process supervisor;
    /* The supervisor's figures include those of the orphans that it has reaped. */
    if (process_open(meter->proc, root, &supervisor)) {
        scan_process(&supervisor, &scan);
        process_close(&supervisor);
    }
    process_visit_tree(meter->proc, root, &(TreeVisitor){scan_process, scan_thread, &scan});
    g_array_sort(scan.threads, by_id);

    char path[64];
    snprintf(path, sizeof path, JOB_CGROUP_FORMAT "/cpu.stat", root);
    double in_cgroup = file_read_value(meter->cgroup_parent, path, "usage_usec") / 1e6;
    scan.cpu_time = fmax(scan.cpu_time, in_cgroup);
    return scan;
}

static void add_thread_time(ThreadSums *sums, double run, double wait, double wall)
{
    sums->run += run;
    sums->wait += wait;
    sums->demand += demand_of_thread(run, wait, wall);
}

/* The demand of threads that were born in the interval, and of CPU time that no thread shows. */
static double demand_of_rest(ThreadSums born, double unseen, double wall, double wait_ratio)
{
    if (unseen <= born.run / 4)
        return born.demand + unseen / wall;
    double cpu_time = born.run + unseen;
    return demand_of_passing(cpu_time, (born.wait + wait_ratio * unseen) / cpu_time, wall);
}

Sample meter_sample(Meter *meter, int supervisor, double now, double wait_ratio)
{
    double wall = fmax(now - meter->sampled_at, 1e-6);
    Scan scan = scan_tree(meter, supervisor);
    ThreadSums known = {0}, born = {0};
    for (guint i = 0, at; i < scan.threads->len; i++) {
        const Thread *thread = &g_array_index(scan.threads, Thread, i), *before = NULL;
        if (g_array_binary_search(meter->threads, thread, by_id, &at))
            before = &g_array_index(meter->threads, Thread, at);
        if (before && before->run <= thread->run && before->wait <= thread->wait)
            add_thread_time(&known, thread->run - before->run, thread->wait - before->wait, wall);
        else
            add_thread_time(&born, thread->run, thread->wait, wall);
    }
    Sample sample = {.seconds = wall,
                     .memory = scan.memory,
                     .tasks = scan.threads->len + 1,
                     .disk_bytes = scan.disk_bytes,
                     .run = known.run + born.run,
                     .wait = known.wait + born.wait};
    double unseen = fmax(0, scan.cpu_time - meter->cpu_time - sample.run);
    sample.cpu_time = sample.run + unseen;
    /* One that slept at the last sample may have woken only just now. */
    sample.is_starved = scan.is_runnable && !meter->was_asleep && sample.cpu_time == 0;
    meter->was_asleep = !scan.is_runnable;
    sample.demand = known.demand + demand_of_rest(born, unseen, wall, wait_ratio);

    g_array_unref(meter->threads);
    meter->threads = scan.threads;
    meter->sampled_at = now;
    meter->cpu_time += sample.cpu_time;
    meter->wait_ratio =
        sample.cpu_time > 0 ? (sample.wait + wait_ratio * unseen) / sample.cpu_time : 0;
    return sample;
}

static void add_memory(const Process *process, void *bytes)
{
    *(double *)bytes += process->memory;
}

double meter_memory(const Meter *meter, int supervisor)
{
    Process root;
    double bytes = process_read(meter->proc, supervisor, &root) ? root.memory : 0;
    process_visit_tree(meter->proc, supervisor, &(TreeVisitor){add_memory, NULL, &bytes});
    return bytes;
}

const GArray *meter_threads(const Meter *meter)
{
    return meter->threads;
}

Sample meter_finish(const Meter *meter, const Record *record, double sampled_seconds,
                    double wait_ratio)
{
    Sample sample = {.seconds = fmax(record->seconds - sampled_seconds, 1e-6),
                     .cpu_time = fmax(record->cpu_time - meter->cpu_time, 0),
                     .memory = record->peak_memory,
                     .disk_bytes = record->disk_bytes};
    if (isnan(meter->wait_ratio)) {
        ThreadSums first = {0};
        add_thread_time(&first, fmin(record->main_run, sample.cpu_time), record->main_wait,
                        sample.seconds);
        sample.run = first.run;
        sample.wait = first.wait;
        sample.demand =
            demand_of_rest(first, sample.cpu_time - first.run, sample.seconds, wait_ratio);
    } else {
        sample.demand = demand_of_passing(sample.cpu_time, meter->wait_ratio, sample.seconds);
    }
    return sample;
}
