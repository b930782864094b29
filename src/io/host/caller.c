#include "io/host/caller.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cpus.h"
#include "io/host/priority.h"

static char **describe_rlimits(void)
{
    char **soft = g_new0(char *, RLIM_NLIMITS + 1);
    struct rlimit limit;
    for (unsigned which = 0; which < RLIM_NLIMITS && !getrlimit(which, &limit); which++)
        soft[which] = g_strdup_printf("%ju", (uintmax_t)limit.rlim_cur);
    return soft;
}

bool caller_describe(Batch *batch, GError **error)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus))
        return error_system(error, "cannot read the CPU affinity (at most %d CPUs)", CPU_SETSIZE);
    batch->affinity = cpus_format(&cpus);
    batch->directory = getcwd(NULL, 0);
    if (!batch->directory)
        return error_system(error, "cannot read the current directory");
    mode_t mask = umask(0);
    umask(mask);
    batch->umask = mask;
    batch->nice = getpriority(PRIO_PROCESS, 0);
    Priority priority = priority_get();
    batch->policy = priority.policy;
    batch->io_priority = priority.io;
    batch->rlimits = describe_rlimits();
    return true;
}

int caller_cpus(void)
{
    cpu_set_t cpus;
    /* It fails only where the machine has more than a set can hold. */
    return sched_getaffinity(0, sizeof cpus, &cpus) ? CPU_SETSIZE : CPU_COUNT(&cpus);
}

double caller_file_size(const char *directory, const char *path)
{
    g_autofree char *whole =
        *path == '/' ? g_strdup(path) : g_strconcat(directory, "/", path, NULL);
    struct stat info;
    return !stat(whole, &info) && S_ISREG(info.st_mode) ? (double)info.st_size : NAN;
}

char *caller_helper_path(const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : ".");
    const char *up = g_str_has_suffix(folder, "/libexec/brim") ? "." : "../libexec/brim";
    g_autofree char *path = g_build_filename(folder, up, name, NULL);
    return g_canonicalize_filename(path, NULL);
}
