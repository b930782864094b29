#include "io/host/scope.h"

#include <glib.h>
#include <math.h>

#include "base/hash.h"
#include "io/host/file.h"
#include "io/host/logout.h"

/* What starts the one line of a machine that has only cgroup v2. */
#define V2_PREFIX "0::"
#define UNIT_PREFIX "brim-"

/* The files that restrict a cgroup, and how each starts when it does not. From the kernel's
 * cgroup-v2.rst. */
static const struct {
    const char *file;
    const char *unset;
} restrictions[] = {
    {"memory.max", "max"}, {"memory.high", "max"},         {"memory.swap.max", "max"},
    {"cpu.max", "max"},    {"cpu.weight", "100\n"},        {"cpu.idle", "0"},
    {"cpuset.cpus", "\n"}, {"cpuset.mems", "\n"},          {"memory.swap.high", "max"},
    {"io.max", "\n"},      {"io.weight", "default 100\n"},
};

char *scope_for(unsigned uid, const char *home, int64_t key, const char *caller)
{
    g_autofree char *slice = g_strdup_printf(V2_PREFIX "/user.slice/user-%u.slice/", uid);
    g_autofree char *manager = g_strdup_printf("user@%u.service/", uid);
    if (!g_str_has_prefix(caller, slice) || !g_str_has_suffix(caller, ".scope\n"))
        return NULL;
    const char *rest = caller + strlen(slice), *unit = strrchr(caller, '/') + 1;
    rest += g_str_has_prefix(rest, manager) ? strlen(manager) : 0;
    g_auto(GStrv) names = g_strsplit(rest, "/", -1);
    for (char **name = names; name[1]; name++)
        if (!g_str_has_suffix(*name, ".slice"))
            return NULL;
    if (g_str_has_prefix(unit, UNIT_PREFIX))
        return NULL;
    return g_strdup_printf("%s%s" SCOPE_SLICE "/" UNIT_PREFIX "%" G_GINT64_MODIFIER "x.scope\n",
                           slice, manager, hash_number((uint64_t)hash_text(home), (uint64_t)key));
}

static char *folder_of(const char *root, const char *cgroup)
{
    return g_strchomp(g_strconcat(root, CGROUP_MOUNT, cgroup + strlen(V2_PREFIX), NULL));
}

char *scope_find(const char *root, unsigned uid, const char *home, int64_t key, const char *caller)
{
    g_autofree char *scope = scope_for(uid, home, key, caller);
    g_autofree char *folder = scope ? folder_of(root, scope) : NULL;
    return folder && g_file_test(folder, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&scope) : NULL;
}

/* Adds the folder and those above it, up to the first that also holds the other. */
static void add_branch(GStrvBuilder *branches, const char *folder, const char *other)
{
    g_autofree char *path = g_strconcat(folder, "/", NULL);
    while (!g_str_has_prefix(other, path)) {
        g_strv_builder_add(branches, path);
        *strrchr(path, '/') = '\0';
        strrchr(path, '/')[1] = '\0';
    }
}

/* The folders of the cgroups that only one of the two is in or under. The scope itself is left out,
 * since its settings are brim's. */
static char **unshared_folders(const char *root, const char *caller, const char *scope)
{
    g_autofree char *from = folder_of(root, caller), *to = folder_of(root, scope);
    g_autofree char *slice = g_path_get_dirname(to);
    g_autoptr(GStrvBuilder) branches = g_strv_builder_new();
    add_branch(branches, from, to);
    add_branch(branches, slice, from);
    return g_strv_builder_end(branches);
}

static bool is_restricted(const char *path)
{
    auto_fd int folder = file_open_directory("", path);
    for (size_t i = 0; i < G_N_ELEMENTS(restrictions); i++) {
        char text[64];
        file_read(folder, restrictions[i].file, text, sizeof text);
        if (*text && !g_str_has_prefix(text, restrictions[i].unset))
            return true;
    }
    return false;
}

bool scope_is_lost_sooner(const char *root, const char *user, const char *caller, const char *scope)
{
    return logout_danger(root, user, scope) && !logout_danger(root, user, caller);
}

bool scope_has_same_limits(const char *root, const char *caller, const char *scope)
{
    g_auto(GStrv) folders = unshared_folders(root, caller, scope);
    for (char **folder = folders; *folder; folder++)
        if (is_restricted(*folder))
            return false;
    return true;
}

double scope_task_limit(const char *root, const char *caller, const char *scope)
{
    double limit = INFINITY;
    g_auto(GStrv) folders = unshared_folders(root, caller, scope);
    for (char **path = folders; *path; path++) {
        auto_fd int folder = file_open_directory("", *path);
        limit = fmin(limit, file_read_value(folder, "pids.max", ""));
    }
    return limit;
}
