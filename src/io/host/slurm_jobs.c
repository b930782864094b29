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
    bool has_walked;
};

/* The usual places, which need no sight of other users' processes. */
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
    return g_memdup2(
        &(SlurmMeter){root, file_open_directory(root, "/proc"), .cpu_times = numbers_new()},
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

static void *job_of(const char *digits)
{
    return GINT_TO_POINTER((int)(strtol(digits, NULL, 10) & INT_MAX));
}

static void add(GHashTable *numbers, void *job, double value)
{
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
            add(cpu_times, job_of(g_strrstr(found.gl_pathv[i], "/job_") + strlen("/job_")),
                layouts[layout].unit *
                    file_read_value(AT_FDCWD, found.gl_pathv[i], layouts[layout].key));
        globfree(&found);
    }
    return cpu_times;
}

/* In cgroup v2, slurmstepd is in JOB/step_NAME/slurm. That finds the job's folder under any
 * CgroupSlice, and where it is named by a SLUID, as from Slurm 26.05. NULL if it is elsewhere. */
static char *cgroup_of_job(const SlurmMeter *meter, const Process *stepd)
{
    char text[4096] = "\n";
    file_read(stepd->directory, "cgroup", text + 1, sizeof text - 1);
    char *path = strstr(text, "\n0::");
    if (!path)
        return NULL;
    path += strlen("\n0::");
    const char *step = g_strrstr_len(path, (gssize)strcspn(path, "\n"), "/step_");
    return step ? g_strdup_printf("%s/sys/fs/cgroup%.*s/cpu.stat", meter->root, (int)(step - path),
                                  path)
                : NULL;
}

/* Any process can call itself slurmstepd, so only those of root count. cores may be NULL. */
static void add_step(SlurmMeter *meter, const Counted *counted, GHashTable *cores)
{
    Process process;
    if (!g_str_equal(counted->process.name, "slurmstepd") ||
        !process_open(meter->proc, counted->process.pid, &process))
        return;
    g_auto(GStrv) words = inspect_arguments(&process);
    const char *bracket = strchr(*words, '[');
    void *job = bracket && inspect_user(&process) == 0 ? job_of(bracket + 1) : NULL;
    if (job && !g_hash_table_contains(meter->cpu_times, job)) {
        g_autofree char *path = cgroup_of_job(meter, &process);
        if (path)
            add(meter->cpu_times, job, 1e-6 * file_read_value(AT_FDCWD, path, "usage_usec"));
        else if (cores)
            add(cores, job, counted->gain / counted->seconds);
    }
    process_close(&process);
}

bool slurm_meter_has_walked(const SlurmMeter *meter)
{
    return meter->has_walked;
}

GArray *slurm_meter_read(SlurmMeter *meter, double now)
{
    g_autoptr(Census) before = meter->census;
    g_autoptr(GHashTable) earlier = meter->cpu_times, cores = numbers_new();
    meter->census = census_take(meter->proc, before, now);
    meter->cpu_times = read_cgroups(meter);
    /* A step that has only just begun has mostly been starting up. */
    for (guint i = 0; i < meter->census->processes->len; i++) {
        const Counted *counted = &g_array_index(meter->census->processes, Counted, i);
        bool counts = before && (!counted->is_new || 2 * counted->age > now - before->time);
        add_step(meter, counted, counts ? cores : NULL);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, meter->cpu_times);
    for (void *job, *value; before && g_hash_table_iter_next(&each, &job, &value);) {
        const double *old = g_hash_table_lookup(earlier, job);
        double rate = old ? (*(double *)value - *old) / (now - before->time) : NAN;
        /* A cgroup that cannot be read leaves the use unknown. */
        if (rate >= 0)
            g_hash_table_insert(cores, job, g_memdup2(&rate, sizeof rate));
        else
            g_hash_table_remove(cores, job);
    }
    GArray *uses = g_array_new(false, false, sizeof(JobUse));
    g_hash_table_iter_init(&each, cores);
    for (void *job, *value; g_hash_table_iter_next(&each, &job, &value);) {
        g_array_append_vals(uses, &(JobUse){GPOINTER_TO_INT(job), *(double *)value}, 1);
        meter->has_walked |= !g_hash_table_contains(meter->cpu_times, job);
    }
    return uses;
}
