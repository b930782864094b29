#include "drivers/nodes/partition.h"

#include <math.h>

#include "io/formats/node_kinds.h"
#include "io/formats/sacct.h"
#include "io/formats/slurm_state.h"
#include "io/host/command.h"

bool partition_is_busy(const char *words)
{
    return words && g_regex_match_simple(
                        "timed out|Unable to contact slurm controller|temporarily un|Zero Bytes|"
                        "Connection refused|standby mode|backoff and retry|did not finish within",
                        words, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

bool partition_read(const char *names, bool needs_gpus, AllocationSize *most, GError **error)
{
    /* Each of these would narrow the answer or change its form. */
    const char *const variables[] = {"SINFO_PARTITION", "SINFO_FORMAT", "SINFO_FORMAT2", NULL};
    g_autoptr(GString) text =
        host_command((const char *[]){"sinfo", "--noheader", "--all", "--exact", "--format",
                                      NODE_KINDS_FORMAT, NULL},
                     variables, PARTITION_COMMAND_SECONDS, error);
    return text && node_kinds_choose(text->str, names, needs_gpus, most, error);
}

GString *partition_list_jobs(const char *jobs, const char *format, GError **error)
{
    const char *const variables[] = {"SQUEUE_FORMAT", "SQUEUE_FORMAT2", "SQUEUE_PARTITION",
                                     "SQUEUE_STATES", "SQUEUE_ACCOUNT", "SQUEUE_USERS",
                                     "SQUEUE_NAMES",  "SQUEUE_QOS",     NULL};
    g_autofree char *option = g_strconcat("--jobs=", jobs, NULL);
    return host_command((const char *[]){"squeue", "--noheader", "--all", option, format, NULL},
                        variables, PARTITION_COMMAND_SECONDS, error);
}

bool partition_job_terms(int64_t job, JobTerms *terms, GError **error)
{
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, job);
    g_autoptr(GString) text =
        partition_list_jobs(id, "--Format=TimeLeft:|,TimeLimit:|,tres-alloc:|", error);
    g_auto(GStrv) cells = text ? g_strsplit(text->str, "|", 4) : NULL;
    if (!cells || g_strv_length(cells) < 4)
        return text && error_set(error, ERROR_FAILED, "Slurm has no job %" G_GINT64_FORMAT, job);
    double limit = fmin(slurm_seconds(cells[1]), INFINITY), memory = NAN, cpus = NAN;
    sacct_tres_memory(cells[2], &(Spelling){0}, &memory, NULL);
    sacct_tres_cpus(cells[2], &(Spelling){0}, &cpus, NULL);
    /* Past its limit, a job's time left is "INVALID". */
    *terms = (JobTerms){isinf(limit) ? INFINITY : fmax(slurm_seconds(cells[0]), 0), limit,
                        memory > 0 ? memory / cpus : NAN};
    return true;
}

void partition_cancel(int64_t job)
{
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, job);
    G_GNUC_UNUSED g_autoptr(GString) output =
        job > 0 ? host_command((const char *[]){"scancel", id, NULL}, NULL,
                               PARTITION_COMMAND_SECONDS, NULL)
                : NULL;
}
