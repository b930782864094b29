#include "base/job_name.h"

#include <glib.h>

/* Slurm's and PBS's own names, and then programs that say nothing of their work, since srun names a
 * job after its program. A version may follow, as in python3.11. */
static const char *const defaults[] = {
    "wrap",      "sbatch",      "interactive", "no-shell", "allocation", "(null)",
    "stdin",     "sh",          "bash",        "zsh",      "csh",        "tcsh",
    "ksh",       "fish",        "env",         "time",     "python",     "ipython",
    "perl",      "R",           "Rscript",     "julia",    "java",       "matlab",
    "apptainer", "singularity", "conda",       "mpirun",   "mpiexec"};

/* Of Nextflow, Snakemake before version 8, Cromwell, Toil, Parsl and Dask. */
static const char *const workflow_prefixes[] = {"nf-",       "snakejob.", "cromwell_",
                                                "toil_job_", "parsl.",    "dask-worker"};

static bool has_uuid(const char *name)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (const char *start = name; *start; start++) {
        size_t i = 0;
        while (shape[i] && (shape[i] == '-' ? start[i] == '-' : g_ascii_isxdigit(start[i])))
            i++;
        if (!shape[i])
            return true;
    }
    return false;
}

bool job_name_is_own(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        if (g_ascii_tolower(*name) != g_ascii_tolower(*defaults[i]))
            continue;
        size_t length = strlen(defaults[i]);
        if (!g_ascii_strncasecmp(name, defaults[i], length) &&
            !name[length + (length > 1 ? strspn(name + length, G_CSET_DIGITS ".") : 0)])
            return false;
    }
    return *name && !has_uuid(name);
}

bool job_name_is_of_workflow(const char *name, const char *comment)
{
    for (size_t i = 0; i < G_N_ELEMENTS(workflow_prefixes); i++)
        if (g_str_has_prefix(name, workflow_prefixes[i]))
            return true;
    /* Snakemake names its jobs by a UUID, and has the rule in the comment. */
    return has_uuid(name) || g_str_has_prefix(comment, "rule_");
}
