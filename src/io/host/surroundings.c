#include "io/host/surroundings.h"

#include <fcntl.h>
#include <grp.h>
#include <math.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "io/host/cgroup.h"
#include "io/host/file.h"
#include "io/host/priority.h"
#include "io/host/scope.h"

/* The hard limits that make work fail, gravest first. The defaults of the last two vary from boot
 * to boot and between ways of logging in, so any ample value is as good as another. */
static const struct {
    unsigned resource;
    double ample;
} grave_limits[] = {
    {RLIMIT_FSIZE, INFINITY}, {RLIMIT_CPU, INFINITY}, {RLIMIT_AS, INFINITY},
    {RLIMIT_DATA, INFINITY},  {RLIMIT_NOFILE, 65536}, {RLIMIT_NPROC, AMPLE_TASKS},
};

static int by_number(const void *a, const void *b)
{
    gid_t left = *(const gid_t *)a, right = *(const gid_t *)b;
    return (left > right) - (left < right);
}

static char *format_groups(gid_t own, gid_t *groups, int count)
{
    GString *text = g_string_new("");
    g_string_printf(text, "%u", own);
    qsort(groups, (size_t)MAX(count, 0), sizeof *groups, by_number);
    /* Some ways of logging in repeat the group among the others. */
    for (int i = 0; i < count; i++)
        if (groups[i] != own)
            g_string_append_printf(text, " %u", groups[i]);
    return g_string_free(text, false);
}

static char *read_groups(void)
{
    int count = MAX(getgroups(0, NULL), 0);
    g_autofree gid_t *groups = g_new(gid_t, (size_t)count + 1);
    return format_groups(getegid(), groups, getgroups(count, groups));
}

char *surroundings_groups_at_login(const struct passwd *user)
{
    int count = NGROUPS_MAX;
    g_autofree gid_t *groups = g_new(gid_t, NGROUPS_MAX);
    return format_groups(user->pw_gid, groups,
                         getgrouplist(user->pw_name, user->pw_gid, groups, &count));
}

static char **read_hard_limits(void)
{
    char **limits = g_new0(char *, RLIM_NLIMITS + 1);
    for (unsigned which = 0; which < RLIM_NLIMITS; which++) {
        struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
        getrlimit(which, &limit);
        limits[which] = g_strdup_printf("%ju", (uintmax_t)limit.rlim_max);
    }
    return limits;
}

static char *read_confinement(int self)
{
    char text[16384];
    file_read(self, "attr/current", text, sizeof text);
    GString *confinement = g_string_new(g_strchomp(text));
    file_read(self, "status", text, sizeof text);
    const char *const keys[] = {"\nCapEff:", "\nNoNewPrivs:", "\nSeccomp:"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *line = strstr(text, keys[i]);
        if (line)
            g_string_append_len(confinement, line, (gssize)strcspn(line + 1, "\n") + 1);
    }
    return g_string_free(confinement, false);
}

static char *read_namespaces(int self)
{
    struct stat root = {0};
    stat("/", &root);
    GString *text = g_string_new("");
    g_string_printf(text, "%ju:%ju", (uintmax_t)root.st_dev, (uintmax_t)root.st_ino);
    const char *const links[] = {"ns/mnt", "ns/user", "ns/pid", "ns/net", "ns/ipc", "ns/uts"};
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        char name[64];
        ssize_t length = readlinkat(self, links[i], name, sizeof name);
        g_string_append_len(g_string_append_c(text, ' '), name, MAX(length, 0));
    }
    return g_string_free(text, false);
}

/* A limit that is put on a caller later does not reach a spawner in a scope. This text then changes
 * the caller's key, so that its next jobs get another spawner. */
static char *read_limits_beside_scope(const char *cgroup)
{
    g_autofree char *scope = scope_for(getuid(), "", 0, cgroup);
    return scope ? g_strdup_printf("|%d|%.0f", scope_has_same_limits("", cgroup, scope),
                                   scope_task_limit("", cgroup, scope))
                 : g_strdup("");
}

Surroundings surroundings_of_self(void)
{
    auto_fd int self = file_open_directory("", "/proc/self");
    Surroundings own = {.groups = read_groups(),
                        .hard_limits = read_hard_limits(),
                        .nice = getpriority(PRIO_PROCESS, 0),
                        .is_idle = priority_get().policy == SCHED_IDLE,
                        .cgroup = cgroups_membership(""),
                        .confinement = read_confinement(self),
                        .namespaces = read_namespaces(self)};
    g_autofree char *limits = g_strjoinv(" ", own.hard_limits);
    g_autofree char *beside_scope = read_limits_beside_scope(own.cgroup);
    g_autofree char *text =
        g_strdup_printf("%s|%s|%d|%d|%s|%s|%s%s", own.groups, limits, (int)own.nice, own.is_idle,
                        own.cgroup, own.confinement, own.namespaces, beside_scope);
    own.key = hash_text(text) | 1;
    return own;
}

bool surroundings_are_sound(const Surroundings *surroundings)
{
    const Surroundings *s = surroundings;
    return s->key > 0 && s->groups && s->cgroup && s->confinement && s->namespaces &&
           s->hard_limits && g_strv_length(s->hard_limits) >= RLIM_NLIMITS;
}

static double grave_limit(const Surroundings *surroundings, size_t place)
{
    const char *text = surroundings->hard_limits[grave_limits[place].resource];
    return fmin(g_ascii_strtod(text, NULL), grave_limits[place].ample);
}

const char *surroundings_obstacle(const Surroundings *offered, const Surroundings *wanted)
{
    if (!g_str_equal(offered->groups, wanted->groups))
        return "groups";
    if (!g_strv_equal((const char *const *)offered->limited_by,
                      (const char *const *)wanted->limited_by))
        return "cgroup limits";
    if (!g_str_equal(offered->confinement, wanted->confinement))
        return "privileges";
    if (!g_strcmp0(offered->boot, wanted->boot) &&
        !g_str_equal(offered->namespaces, wanted->namespaces))
        return "namespaces";
    for (size_t i = 0; i < G_N_ELEMENTS(grave_limits); i++)
        if (grave_limit(offered, i) < grave_limit(wanted, i))
            return "limits";
    return offered->nice > wanted->nice || offered->is_idle > wanted->is_idle ? "priority" : NULL;
}

bool surroundings_are_freer(const Surroundings *a, const Surroundings *b)
{
    for (size_t i = 0; i < G_N_ELEMENTS(grave_limits); i++)
        if (grave_limit(a, i) != grave_limit(b, i))
            return grave_limit(a, i) > grave_limit(b, i);
    if (g_strv_length(a->limited_by) != g_strv_length(b->limited_by))
        return g_strv_length(a->limited_by) < g_strv_length(b->limited_by);
    return a->is_idle != b->is_idle ? b->is_idle : a->nice < b->nice;
}
