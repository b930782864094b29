#include "drivers/nodes/share.h"

#include <math.h>

#include "drivers/nodes/partition.h"
#include "io/host/clock.h"

static double number_in(const char *variable)
{
    const char *text = g_getenv(variable);
    return text && g_ascii_isdigit(*text) ? g_ascii_strtod(text, NULL) : NAN;
}

/* Slurm's word holds also where nothing enforces it. */
static double memory_of(const Machine *machine, double cores)
{
    double megabytes = number_in("SLURM_MEM_PER_NODE");
    megabytes = isnan(megabytes) ? cores * number_in("SLURM_MEM_PER_CPU") : megabytes;
    return fmin(megabytes > 0 ? megabytes * 0x1p20 : NAN, machine_memory(machine).total);
}

static double count_items(const char *list)
{
    double count = list && *list && !g_str_equal(list, "NoDevFiles");
    for (; count > 0 && *list; list++)
        count += *list == ',';
    return count;
}

void share_describe(const Machine *machine, bool asks_time, AllocationState *state)
{
    const char *node = g_getenv("SLURMD_NODENAME");
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    double given = number_in("SLURM_CPUS_ON_NODE");
    state->slurm_job = (int64_t)fmax(number_in("SLURM_JOB_ID"), 0);
    state->node = g_strdup(node ? node : g_get_host_name());
    state->devices = g_strdup(g_getenv(GPU_VARIABLE));
    state->given = (AllocationSize){
        fmin(fmin(given, CPU_COUNT(&cpus)), cgroups_cpu(machine_cgroups(machine)).cores),
        memory_of(machine, given), number_in("SLURM_JOB_END_TIME") - number_in("SLURM_JOB_START_TIME"),
        fmax(number_in("SLURM_GPUS_ON_NODE"), count_items(state->devices))};
    state->ends_at = number_in("SLURM_JOB_END_TIME") - clock_unix();
    /* Releases before 23.02 do not set those variables. */
    if (isnan(state->given.seconds) && asks_time)
        partition_job_time(state->slurm_job, &state->ends_at, &state->given.seconds, NULL);
}
