/* Stands in for the functions of src/io/host that read the machine. They are linked in place of the
 * real ones, so the queue, its meter and its store run unchanged. */

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "drivers/learn/stores.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/machine.h"
#include "io/host/niced.h"
#include "io/host/process.h"
#include "io/host/rivals.h"
#include "io/host/surroundings.h"
#include "sim/events.h"
#include "sim/sim.h"

#define UNIX_EPOCH_OFFSET 1.7e9
#define MOST_THREADS 1000

double clock_steady(void)
{
    return world_now();
}

double clock_unix(void)
{
    return UNIX_EPOCH_OFFSET + world_now();
}

/* Deciding takes no time here. The benchmarks measure what it does take. */
double clock_cpu_of(int pid G_GNUC_UNUSED)
{
    return 0;
}

static bool uses_disk;

void sim_use_disk(void)
{
    uses_disk = true;
}

Store *stores_open(const Home *home, StoreKind kind, StoreRole role, int patience, GError **error)
{
    g_autofree char *path = uses_disk && kind == STORE_QUEUE
                                ? g_build_filename(home_path(home), HOME_STORE, NULL)
                                : g_strdup(":memory:");
    return store_open(&(StoreAccess){kind, role, path, "the store", false, patience}, error);
}

Surroundings surroundings_of_self(void)
{
    Surroundings own = {.key = 1,
                        .groups = g_strdup("1"),
                        .hard_limits = g_new0(char *, RLIM_NLIMITS + 1),
                        .cgroup = g_strdup(""),
                        .confinement = g_strdup(""),
                        .namespaces = g_strdup("")};
    for (size_t i = 0; i < RLIM_NLIMITS; i++)
        own.hard_limits[i] = g_strdup("1000000");
    return own;
}

/* An empty root has no /proc and no cgroups, so the real readers of those find nothing. */
Machine *machine_open(const char *root G_GNUC_UNUSED)
{
    return (Machine *)cgroups_open("/dev/null", "");
}

void machine_destroy(Machine *machine)
{
    cgroups_destroy((Cgroups *)machine);
}

const Cgroups *machine_cgroups(const Machine *machine)
{
    return (const Cgroups *)machine;
}

int machine_proc(const Machine *machine G_GNUC_UNUSED)
{
    return -1;
}

const char *machine_boot(const Machine *machine G_GNUC_UNUSED)
{
    return "simulated";
}

void machine_read_counters(const Machine *machine, Counters *counters)
{
    int cores = world_hardware().cores;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        counters->idle[cpu] = cpu < cores ? world_now() - world_usage().cpu_time / cores : NAN;
    counters->io_stalled = world_usage().io_stalled;
    counters->memory_stalled = 0;
    counters->quota = cgroups_cpu(machine_cgroups(machine));
}

Memory machine_whole_memory(const Machine *machine G_GNUC_UNUSED)
{
    return (Memory){world_hardware().memory, world_hardware().memory - world_memory_used()};
}

Memory machine_memory(const Machine *machine)
{
    return machine_whole_memory(machine);
}

double machine_runnable(const Machine *machine G_GNUC_UNUSED)
{
    return round(world_runnable());
}

double machine_tasks(const Machine *machine G_GNUC_UNUSED)
{
    return 0;
}

void niced_read(NicedLoad *load, int proc G_GNUC_UNUSED, double now G_GNUC_UNUSED)
{
    load->cores[0] = world_niced_cores();
}

bool cgroups_can_weigh(int parent G_GNUC_UNUSED)
{
    return world_hardware().has_cgroups;
}

bool cgroups_give_way(int parent, int supervisor, bool gives_way)
{
    if (cgroups_can_weigh(parent))
        world_weigh(world_program(supervisor), gives_way);
    return cgroups_can_weigh(parent);
}

/* A supervisor and its command have the same PID here, and only the command uses anything. */
bool process_open(int proc G_GNUC_UNUSED, int pid G_GNUC_UNUSED, Process *process G_GNUC_UNUSED)
{
    return false;
}

void process_visit_tree(int proc G_GNUC_UNUSED, int root, const TreeVisitor *visitor)
{
    const Program *program = sim_program_below(root);
    root = program->pid;
    int threads = program->threads;
    for (int i = 0; visitor->thread && i < threads; i++)
        visitor->thread(
            &(Thread){root * MOST_THREADS + i, program->run / threads, program->wait / threads},
            visitor->data);
    visitor->process(&(Process){.directory = -root,
                                .pid = root,
                                .state = program->is_waking ? 'R' : 'S',
                                .threads = threads,
                                .cpu_time = program->run,
                                .memory = program->memory},
                     visitor->data);
}

/* The only file is the "io" of a process, whose directory is minus its PID. */
bool file_read(int directory, const char *path, char *text, size_t size)
{
    const Program *program = g_str_equal(path, "io") ? world_program(-directory) : NULL;
    *text = '\0';
    if (program)
        snprintf(text, size, "read_bytes: 0\nwrite_bytes: %.0f\n", program->disk_bytes);
    return program != NULL;
}

/* Each daemon's announcement is a descriptor, which it closes to take that back. */
static GHashTable *announcements(void)
{
    static GHashTable *owners;
    return owners = owners ? owners : g_hash_table_new(NULL, NULL);
}

void file_close(const int *fd)
{
    if (*fd < 0)
        return;
    g_hash_table_remove(announcements(), GINT_TO_POINTER(*fd));
    close(*fd);
}

int rivals_announce(const cpu_set_t *cpus G_GNUC_UNUSED)
{
    int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    g_hash_table_insert(announcements(), GINT_TO_POINTER(fd), events_owner());
    return fd;
}

int rivals_count(int proc G_GNUC_UNUSED, const cpu_set_t *cpus G_GNUC_UNUSED)
{
    int count = 0;
    g_autoptr(GList) owners = g_hash_table_get_values(announcements());
    for (const GList *owner = owners; owner; owner = owner->next)
        count += owner->data != events_owner();
    return count;
}
