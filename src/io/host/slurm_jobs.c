#include "io/host/slurm_jobs.h"

#include <fcntl.h>
#include <glob.h>
#include <math.h>

#include "io/host/census.h"
#include "io/host/file.h"
#include "io/host/inspect.h"

struct SlurmMeter {
    const char *root;
    int proc;
    Census *census;
    GHashTable *cpu_times; /* of the cgroups, by job */
};

static const struct {
    const char *pattern;
    const char *key;
    double unit;
} layouts[] = {
    {"/sys/fs/cgroup/system.slice/*slurmstepd.scope/job_*/cpu.stat", "usage_usec", 1e-6},
    {"/sys/fs/cgroup/cpuacct/slurm*/uid_*/job_*/cpuacct.usage", "", 1e-9},
};

static GHashTable *numbers_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

SlurmMeter *slurm_meter_new(const char *root)
{
    return g_memdup2(&(SlurmMeter){root, file_open_directory(root, "/proc"), NULL, numbers_new()},
                     sizeof(SlurmMeter));
}

void slurm_meter_destroy(SlurmMeter *meter)
{
    if (meter) {
        file_close(&meter->proc);
        census_destroy(meter->census);
        g_hash_table_unref(meter->cpu_times);
    }
    g_free(meter);
}

static void add(GHashTable *numbers, const char *digits, double value)
{
    void *job = GINT_TO_POINTER((int)(strtol(digits, NULL, 10) & INT_MAX));
    const double *before = g_hash_table_lookup(numbers, job);
    value += before ? *before : 0;
    g_hash_table_insert(numbers, job, g_memdup2(&value, sizeof value));
}

static GHashTable *read_cgroups(const SlurmMeter *meter)
{
    GHashTable *cpu_times = numbers_new();
    for (size_t layout = 0; layout < G_N_ELEMENTS(layouts); layout++) {
        g_autofree char *pattern = g_strconcat(meter->root, layouts[layout].pattern, NULL);
        glob_t found = {0};
        glob(pattern, 0, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++)
            add(cpu_times, g_strrstr(found.gl_pathv[i], "/job_") + strlen("/job_"),
                layouts[layout].unit *
                    file_read_value(AT_FDCWD, found.gl_pathv[i], layouts[layout].key));
        globfree(&found);
    }
    return cpu_times;
}

/* Any process can call itself slurmstepd, so only those of root count. */
static void add_step(const SlurmMeter *meter, const Counted *counted, GHashTable *cores)
{
    Process process;
    if (!g_str_equal(counted->process.name, "slurmstepd") ||
        !process_open(meter->proc, counted->process.pid, &process))
        return;
    g_auto(GStrv) words = inspect_arguments(&process);
    const char *bracket = strchr(*words, '[');
    if (bracket && inspect_user(&process) == 0)
        add(cores, bracket + 1, counted->gain / counted->seconds);
    process_close(&process);
}

GArray *slurm_meter_read(SlurmMeter *meter, double now)
{
    g_autoptr(Census) before = meter->census;
    g_autoptr(GHashTable) earlier = meter->cpu_times, cores = numbers_new();
    meter->census = census_take(meter->proc, before, now);
    meter->cpu_times = read_cgroups(meter);
    /* A step that has only just begun has mostly been starting up. */
    for (guint i = 0; before && i < meter->census->processes->len; i++) {
        const Counted *counted = &g_array_index(meter->census->processes, Counted, i);
        if (!counted->is_new || 2 * counted->age > now - before->time)
            add_step(meter, counted, cores);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, meter->cpu_times);
    for (void *job, *value; before && g_hash_table_iter_next(&each, &job, &value);) {
        const double *old = g_hash_table_lookup(earlier, job);
        double rate = old ? (*(double *)value - *old) / (now - before->time) : NAN;
        if (rate >= 0)
            g_hash_table_insert(cores, job, g_memdup2(&rate, sizeof rate));
    }
    GArray *uses = g_array_new(false, false, sizeof(JobUse));
    g_hash_table_iter_init(&each, cores);
    for (void *job, *value; g_hash_table_iter_next(&each, &job, &value);)
        g_array_append_vals(uses, &(JobUse){GPOINTER_TO_INT(job), *(double *)value}, 1);
    return uses;
}
