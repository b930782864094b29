#include "drivers/nodes/share.h"

#include <math.h>

#include "drivers/nodes/partition.h"
#include "io/host/caller.h"
#include "io/host/clock.h"

static double number_in(const char *variable)
{
    const char *text = g_getenv(variable);
    return text && g_ascii_isdigit(*text) ? g_ascii_strtod(text, NULL) : NAN;
}

static double count_items(const char *list)
{
    if (!list || !*list || g_str_equal(list, "NoDevFiles"))
        return 0;
    double count = 1;
    for (; *list; list++)
        count += *list == ',';
    return count;
}

void share_describe(const Machine *machine, const SlurmTarget *target, AllocationState *state)
{
    const char *node = g_getenv("SLURMD_NODENAME");
    double given = number_in("SLURM_CPUS_ON_NODE");
    state->slurm_job = (int64_t)fmax(number_in("SLURM_JOB_ID"), 0);
    state->node = g_strdup(node ? node : g_get_host_name());
    state->devices = g_strdup(g_getenv(GPU_VARIABLE));
    double megabytes = number_in("SLURM_MEM_PER_NODE");
    megabytes = isnan(megabytes) ? given * number_in("SLURM_MEM_PER_CPU") : megabytes;
    double end = number_in("SLURM_JOB_END_TIME");
    JobTerms terms = {end - clock_unix(), end - number_in("SLURM_JOB_START_TIME"),
                      megabytes > 0 ? megabytes * 0x1p20 / given : NAN};
    /* No release names a default memory in a variable, and the times only from 23.02. */
    if (!target->nodes && isnan(terms.limit + terms.cpu_memory))
        partition_job_terms(state->slurm_job, &terms, NULL);
    else if (isnan(terms.cpu_memory))
        terms.cpu_memory = target->most.memory / target->most.cores;
    /* Slurm's word holds also where nothing enforces it. */
    state->given = (AllocationSize){
        fmin(fmin(given, caller_cpus()), cgroups_cpu(machine_cgroups(machine)).cores),
        fmin(given * terms.cpu_memory, machine_memory(machine).total), terms.limit,
        fmax(number_in("SLURM_GPUS_ON_NODE"), count_items(state->devices))};
    state->ends_at = terms.left;
}
