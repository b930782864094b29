#include "io/host/cgroup.h"

#include <fcntl.h>
#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/host/file.h"
#include "io/host/record.h"

struct Cgroups {
    GArray *folders;  /* descriptors of the cgroups and of their ancestors */
    GPtrArray *paths; /* of the same */
    char *writable;
};

static bool list_has(const char *list, const char *item)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    return g_strv_contains((const char *const *)items, item);
}

static char *read_text(const char *root, const char *path)
{
    g_autofree char *whole = g_strconcat(root, path, NULL);
    char *text = NULL;
    return g_file_get_contents(whole, &text, NULL, NULL) ? text : g_strdup("");
}

char *cgroups_membership(const char *root)
{
    char *text = read_text(root, "/proc/self/cgroup");
    char *job = strstr(text, "/" JOB_CGROUP_PREFIX);
    job = job ? job : strstr(text, "/" MAIN_CGROUP "\n");
    if (job) {
        const char *rest = job + strcspn(job, "\n");
        /* The root keeps its slash. */
        memmove(job + (job > text && job[-1] == ':'), rest, strlen(rest) + 1);
    }
    return text;
}

/* controller is NULL for v2. */
static char *own_path(char *const *memberships, const char *controller)
{
    for (; *memberships; memberships++) {
        g_auto(GStrv) parts = g_strsplit(*memberships, ":", 3);
        if (g_strv_length(parts) == 3 && (controller ? list_has(parts[1], controller) : !*parts[1]))
            return g_strdup(parts[2]);
    }
    return NULL;
}

static void add_hierarchy(Cgroups *cgroups, const char *mount_point, const char *below, bool v2)
{
    g_autofree char *path = g_canonicalize_filename(below + strspn(below, "/"), mount_point);
    g_autofree char *procs = g_build_filename(path, "cgroup.procs", NULL);
    if (v2 && !cgroups->writable && !access(path, W_OK) && !access(procs, W_OK))
        cgroups->writable = g_strdup(path);
    while (g_str_has_prefix(path, mount_point)) {
        int folder = file_open_directory("", path);
        if (folder >= 0) {
            g_array_append_val(cgroups->folders, folder);
            g_ptr_array_add(cgroups->paths, g_strdup(path));
        }
        *strrchr(path, '/') = '\0';
    }
}

/* A line of mountinfo: id parent device root point options... - type source options */
static void add_mount(Cgroups *cgroups, const char *root, const char *line,
                      char *const *memberships)
{
    const char *tail = strstr(line, " - cgroup");
    if (!tail)
        return;
    g_auto(GStrv) head = g_strsplit(line, " ", 6);
    g_auto(GStrv) rest = g_strsplit(tail + 3, " ", 3);
    if (g_strv_length(head) < 6 || g_strv_length(rest) < 3)
        return;
    bool v2 = g_str_equal(rest[0], "cgroup2");
    const char *controller = list_has(rest[2], "cpu")    ? "cpu"
                             : list_has(rest[2], "pids") ? "pids"
                                                         : "memory";
    if (!v2 && !list_has(rest[2], controller))
        return;
    g_autofree char *path = own_path(memberships, v2 ? NULL : controller);
    g_autofree char *mounted = g_strcompress(head[3]);
    g_autofree char *point = g_strcompress(head[4]);
    g_autofree char *prefixed = g_strconcat(root, point, NULL);
    if (path && g_str_has_prefix(path, mounted))
        add_hierarchy(cgroups, prefixed, path + strlen(mounted), v2);
}

Cgroups *cgroups_open(const char *root, const char *membership)
{
    Cgroups *cgroups = g_new0(Cgroups, 1);
    cgroups->folders = g_array_new(false, false, sizeof(int));
    cgroups->paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *own = membership ? NULL : cgroups_membership(root);
    g_autofree char *mountinfo = read_text(root, "/proc/self/mountinfo");
    g_auto(GStrv) memberships = g_strsplit(own ? own : membership, "\n", -1);
    g_auto(GStrv) mounts = g_strsplit(mountinfo, "\n", -1);
    for (char **line = mounts; *line; line++)
        add_mount(cgroups, root, *line, memberships);
    return cgroups;
}

void cgroups_destroy(Cgroups *cgroups)
{
    if (!cgroups)
        return;
    for (guint i = 0; i < cgroups->folders->len; i++)
        close(g_array_index(cgroups->folders, int, i));
    g_array_unref(cgroups->folders);
    g_ptr_array_unref(cgroups->paths);
    g_free(cgroups->writable);
    g_free(cgroups);
}

const char *cgroups_writable(const Cgroups *cgroups)
{
    return cgroups->writable;
}

void cgroups_leave_job(int pid)
{
    g_autofree char *membership = read_text("", "/proc/self/cgroup");
    if (!strstr(membership, "/" JOB_CGROUP_PREFIX))
        return;
    Cgroups *cgroups = cgroups_open("", NULL);
    auto_fd int parent = cgroups->writable ? file_open_directory("", cgroups->writable) : -1;
    g_autofree char *text = g_strdup_printf("%d", pid);
    if (!file_write(parent, MAIN_CGROUP "/cgroup.procs", text))
        file_write(parent, "cgroup.procs", text);
    cgroups_destroy(cgroups);
}

/* One at a time, since the kernel refuses the whole list for one that is missing. */
static void switch_controllers(int folder, const char *file, char sign)
{
    const char *const controllers[] = {"cpu", "memory", "pids"};
    for (size_t i = 0; i < G_N_ELEMENTS(controllers); i++) {
        g_autofree char *text = g_strdup_printf("%c%s", sign, controllers[i]);
        file_write(folder, file, text);
    }
}

/* Returns whether the cgroup had no process left to move. */
static bool move_to_main(int folder)
{
    char text[4096];
    if (!file_read(folder, "cgroup.procs", text, sizeof text))
        return false;
    /* A PID that was cut short has no newline, and is left for the next round. */
    for (char *pid = text, *end; (end = strchr(pid, '\n')); pid = end + 1) {
        *end = '\0';
        file_write(folder, MAIN_CGROUP "/cgroup.procs", pid);
    }
    return !*text;
}

void cgroups_enable_controllers(int folder)
{
    /* Processes may fork meanwhile, or refuse to move. A judgement: ample for the first. */
    const int most_rounds = 20;
    mkdirat(folder, MAIN_CGROUP, 0755);
    for (int round = 0; round < most_rounds; round++)
        if (move_to_main(folder)) {
            switch_controllers(folder, "cgroup.subtree_control", '+');
            return;
        }
}

void cgroups_disable_controllers_above(int folder)
{
    /* Any other parent is not brim's, and its children may rely on their limits. */
    if (!faccessat(folder, "../" MAIN_CGROUP, F_OK, 0))
        switch_controllers(folder, "../cgroup.subtree_control", '-');
}

/* Whether a file that lists controllers has that one. */
static bool lists_controller(int folder, const char *file, const char *controller)
{
    char text[256];
    file_read(folder, file, text, sizeof text);
    return list_has(g_strdelimit(text, " \n", ','), controller);
}

bool cgroups_can_weigh(int parent)
{
    return lists_controller(parent, "cgroup.subtree_control", "cpu");
}

bool cgroups_give_way(int parent, int supervisor, bool gives_way)
{
    g_autofree char *path = g_strdup_printf(JOB_CGROUP_FORMAT "/cpu.weight", supervisor);
    /* The least and the default, from the kernel's cgroup-v2.rst. */
    return file_write(parent, path, gives_way ? "1" : "100");
}

/* Not above 0 where there is no quota. */
static double quota_of(int folder)
{
    char text[64], *period;
    if (file_read(folder, "cpu.max", text, sizeof text)) {
        double quota = strtod(text, &period);
        return quota > 0 ? quota / strtod(period, NULL) : NAN;
    }
    double quota = file_read_value(folder, "cpu.cfs_quota_us", "");
    return quota > 0 ? quota / file_read_value(folder, "cpu.cfs_period_us", "") : NAN;
}

CpuQuota cgroups_cpu(const Cgroups *cgroups)
{
    CpuQuota tightest = {INFINITY, NAN};
    for (guint i = 0; i < cgroups->folders->len; i++) {
        int folder = g_array_index(cgroups->folders, int, i);
        double cores = quota_of(folder);
        if (cores < tightest.cores)
            tightest =
                (CpuQuota){cores, fmax(file_read_value(folder, "cpu.stat", "usage_usec") / 1e6,
                                       file_read_value(folder, "cpuacct.usage", "") / 1e9)};
    }
    return tightest;
}

/* fmin and fmax skip NAN, which is what the other version's files and "max" read as. */
static double memory_limit_of(int folder)
{
    return fmin(
        fmin(file_read_value(folder, "memory.max", ""), file_read_value(folder, "memory.high", "")),
        file_read_value(folder, "memory.limit_in_bytes", ""));
}

char **cgroups_limiting(const Cgroups *cgroups)
{
    /* Version 1 writes no limit as a number near 2^63. */
    const double no_limit = 0x1p60;
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (guint i = 0; i < cgroups->folders->len; i++) {
        int folder = g_array_index(cgroups->folders, int, i);
        if (quota_of(folder) > 0 || memory_limit_of(folder) < no_limit)
            g_strv_builder_add(paths, cgroups->paths->pdata[i]);
    }
    return g_strv_builder_end(paths);
}

double cgroups_most_tasks(const Cgroups *cgroups)
{
    double most = INFINITY;
    for (guint i = 0; i < cgroups->folders->len; i++)
        most = fmin(most, file_read_value(g_array_index(cgroups->folders, int, i), "pids.max", ""));
    return most;
}

double cgroups_spare_tasks(const Cgroups *cgroups)
{
    double spare = INFINITY;
    for (guint i = 0; i < cgroups->folders->len; i++) {
        int folder = g_array_index(cgroups->folders, int, i);
        double most = file_read_value(folder, "pids.max", "");
        if (!isnan(most))
            spare = fmin(spare, most - file_read_value(folder, "pids.current", ""));
    }
    return spare;
}

Memory cgroups_memory(const Cgroups *cgroups, Memory machine)
{
    Memory memory = machine;
    for (guint i = 0; i < cgroups->folders->len; i++) {
        int folder = g_array_index(cgroups->folders, int, i);
        double limit = memory_limit_of(folder);
        if (!(limit < machine.total))
            continue;
        double used = fmax(file_read_value(folder, "memory.current", ""),
                           file_read_value(folder, "memory.usage_in_bytes", ""));
        char stat[8192];
        file_read(folder, "memory.stat", stat, sizeof stat);
        double cache =
            fmax(file_value(stat, "active_file ") + file_value(stat, "inactive_file "),
                 file_value(stat, "total_active_file ") + file_value(stat, "total_inactive_file "));
        memory.total = fmin(memory.total, limit);
        memory.available = fmin(memory.available, limit - fmax(used, 0) + fmax(cache, 0));
    }
    return memory;
}
