#include "drivers/nodes/srun_words.h"

#include <math.h>

static void add_number(GStrvBuilder *words, const char *option, double number, const char *unit)
{
    g_autofree char *word = g_strdup_printf("%s%.0f%s", option, ceil(number), unit);
    if (isfinite(number))
        g_strv_builder_add(words, word);
}

char **srun_words(const SlurmTarget *target, const AllocationState *request, const char *name)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *title = g_strconcat("--job-name=brim", name ? "-" : NULL, name, NULL);
    g_strv_builder_add_many(words, "srun", title, "--nodes=1", "--ntasks=1", "--mpi=none",
                            "--export=ALL", NULL);
    if (target->nodes) {
        g_autofree char *node = g_strconcat("--nodelist=", request->node, NULL);
        g_strv_builder_add_many(words, "--overlap", node, NULL);
    }
    add_number(words, "--cpus-per-task=", request->asked.cores, "");
    add_number(words, "--mem=", request->asked.memory / 0x1p20, "M");
    add_number(words, "--time=", request->asked.seconds / 60, "");
    add_number(words, "--gres=" RESOURCE_GPU ":", request->asked.gpus, "");
    if (target->options && !target->nodes)
        g_strv_builder_addv(words, (const char **)target->options);
    return g_strv_builder_end(words);
}

char **srun_environment(char **environment)
{
    static const char *const names[] = {"SLURM_LABELIO",         "SLURM_UNBUFFEREDIO",
                                        "SLURM_STDINMODE",       "SLURM_STDOUTMODE",
                                        "SLURM_STDERRMODE",      "SRUN_INPUT",
                                        "SRUN_OUTPUT",           "SRUN_ERROR",
                                        "SLURM_CPU_BIND",        "SLURM_CPU_BIND_LIST",
                                        "SLURM_CPU_BIND_TYPE",   "SLURM_DISTRIBUTION",
                                        "SLURM_CPUS_PER_TASK",   "SRUN_CPUS_PER_TASK",
                                        "SLURM_TRES_PER_TASK",   "SLURM_GPUS_PER_TASK",
                                        "SLURM_NTASKS_PER_NODE", "SLURM_NTASKS_PER_CORE",
                                        "SLURM_NTASKS_PER_GPU"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        environment = g_environ_unsetenv(environment, names[i]);
    return environment;
}
