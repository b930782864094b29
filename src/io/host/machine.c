#include "io/host/machine.h"

#include <fcntl.h>
#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/host/file.h"

struct Machine {
    int proc;
    Cgroups *cgroups;
    char boot[64];
};

Machine *machine_open(const char *root)
{
    Machine *machine = g_new0(Machine, 1);
    machine->proc = file_open_directory(root, "/proc");
    machine->cgroups = cgroups_open(root, NULL);
    file_read(machine->proc, "sys/kernel/random/boot_id", machine->boot, sizeof machine->boot);
    g_strchomp(machine->boot);
    return machine;
}

void machine_destroy(Machine *machine)
{
    if (machine) {
        file_close(&machine->proc);
        cgroups_destroy(machine->cgroups);
    }
    g_free(machine);
}

int machine_proc(const Machine *machine)
{
    return machine->proc;
}

const Cgroups *machine_cgroups(const Machine *machine)
{
    return machine->cgroups;
}

const char *machine_boot(const Machine *machine)
{
    return machine->boot;
}

/* Idle time is the exact column: busy time is only sampled at the kernel's tick. Returns the
 * mean time that a CPU waited for I/O. */
static double read_idle(const Machine *machine, double *idle)
{
    enum {
        IDLE = 3,
        IO_WAIT,
        STEAL = 7,
        COLUMNS
    };
    const size_t size = (size_t)CPU_SETSIZE * 160;
    g_autofree char *text = g_malloc(size);
    file_read(machine->proc, "stat", text, size);
    double tick = 1 / (double)sysconf(_SC_CLK_TCK), io_wait = 0, cpus = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        idle[cpu] = NAN;
    for (char *cursor = text; (cursor = strstr(cursor, "\ncpu"));) {
        size_t cpu = strtoul(cursor + strlen("\ncpu"), &cursor, 10);
        double column[COLUMNS];
        for (int i = 0; i < COLUMNS; i++)
            column[i] = (double)strtoull(cursor, &cursor, 10) * tick;
        if (cpu < CPU_SETSIZE)
            idle[cpu] = column[IDLE] + column[IO_WAIT] + column[STEAL];
        io_wait += column[IO_WAIT];
        cpus++;
    }
    return io_wait / cpus;
}

static double read_stalled(const Machine *machine, const char *path)
{
    char text[256];
    file_read(machine->proc, path, text, sizeof text);
    const char *some = strstr(text, "total=");
    return some ? file_value(some, "total=") / 1e6 : NAN;
}

void machine_read_counters(const Machine *machine, Counters *counters)
{
    double io_wait = read_idle(machine, counters->idle);
    double io_stalled = read_stalled(machine, "pressure/io");
    counters->io_stalled = isnan(io_stalled) ? io_wait : io_stalled;
    counters->memory_stalled = read_stalled(machine, "pressure/memory");
    counters->quota = cgroups_cpu(machine->cgroups);
}

Memory machine_whole_memory(const Machine *machine)
{
    char text[512];
    file_read(machine->proc, "meminfo", text, sizeof text);
    return (Memory){file_value(text, "MemTotal:") * 1024, file_value(text, "MemAvailable:") * 1024};
}

Memory machine_memory(const Machine *machine)
{
    return cgroups_memory(machine->cgroups, machine_whole_memory(machine));
}

double machine_tasks(const Machine *machine)
{
    char text[128];
    file_read(machine->proc, "loadavg", text, sizeof text);
    const char *slash = strchr(text, '/');
    return slash ? file_value(slash, "/") : NAN;
}

double machine_own_tasks(const Machine *machine)
{
    double tasks = 0;
    DIR *listing = file_list(machine->proc, ".");
    for (int pid; (pid = file_next_number(listing)) >= 0;) {
        char path[32];
        struct stat info;
        snprintf(path, sizeof path, "%d/task", pid);
        /* The folder has a link for each thread, and two more. */
        if (!fstatat(machine->proc, path, &info, 0) && info.st_uid == getuid())
            tasks += fmax((double)info.st_nlink - 2, 1);
    }
    return tasks;
}

double machine_runnable(const Machine *machine)
{
    char text[128], *cursor = text;
    file_read(machine->proc, "loadavg", text, sizeof text);
    double fourth = 0;
    for (int column = 0; column < 4; column++)
        fourth = strtod(cursor, &cursor);
    return fmax(0, fourth - 1);
}

double machine_load(const Counters *before, const Counters *after, double seconds)
{
    double idle = 0, cpus = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        double own = after->idle[cpu] - before->idle[cpu];
        idle += isnan(own) ? 0 : own;
        cpus += !isnan(own);
    }
    return fmin(fmax(1 - idle / (cpus * seconds), 0), 1);
}

char *machine_model(const Machine *machine)
{
    char text[4096];
    file_read(machine->proc, "cpuinfo", text, sizeof text);
    const char *key = strstr(text, "model name"), *value = key ? strchr(key, ':') : NULL;
    return g_strstrip(value ? g_strndup(value + 1, strcspn(value + 1, "\n")) : g_strdup(""));
}
