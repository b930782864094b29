/* brim-scope: prepares a cgroup that systemd delegates, so that each job below it has controllers.
 *
 *     brim-scope spawner KEY         starts that spawner in a scope of its own
 *     brim-scope start COMMAND...    prepares the cgroup of brim.service, and becomes the command
 *     brim-scope stop                lets systemd start brim.service again */

#include <stdio.h>
#include <unistd.h>

#include "io/formats/settings.h"
#include "io/host/cgroup.h"
#include "io/host/file.h"
#include "io/host/scope.h"
#include "io/host/spawner.h"
#include "io/host/systemd.h"

static bool uses_cgroups(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = settings_load(&error);
    return settings && settings->cgroup;
}

/* Returns -1 if this process's cgroup is not its to change. */
static int open_own_cgroup(void)
{
    Cgroups *cgroups = cgroups_open("", NULL);
    const char *path = cgroups_writable(cgroups);
    int folder = path ? file_open_directory("", path) : -1;
    cgroups_destroy(cgroups);
    return folder;
}

static void enable_controllers(void)
{
    auto_fd int folder = open_own_cgroup();
    cgroups_enable_controllers(folder);
}

static bool start_spawner(int64_t key, GError **error)
{
    g_autoptr(Home) home = home_open(error);
    auto_fd int program = home ? spawner_open_program(error) : -1;
    if (program < 0)
        return false;
    g_autofree char *caller = cgroups_membership("");
    g_autofree char *scope = scope_for(getuid(), home_path(home), key, caller);
    if (!scope || !uses_cgroups())
        return error_set(error, ERROR_FAILED, "no scope is wanted here");
    g_autofree char *unit = g_strchomp(g_path_get_basename(scope));
    if (!systemd_enter_scope(unit, scope_task_limit("", caller, scope), error))
        return false;
    g_autofree char *reached = cgroups_membership("");
    if (!g_str_equal(reached, scope))
        return error_set(error, ERROR_FAILED, "systemd did not move this process into %s", unit);
    enable_controllers();
    return spawner_start(home, key, program, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    int64_t key;
    if (argc == 3 && g_str_equal(argv[1], "spawner")) {
        if (g_ascii_string_to_signed(argv[2], 10, 1, INT64_MAX, &key, &error))
            start_spawner(key, &error);
    } else if (argc > 2 && g_str_equal(argv[1], "start")) {
        if (uses_cgroups())
            enable_controllers();
        execv(argv[2], argv + 2);
        error_system(&error, "cannot run %s", argv[2]);
    } else if (argc == 2 && g_str_equal(argv[1], "stop")) {
        /* systemd runs this in a child of the unit's cgroup. */
        auto_fd int folder = open_own_cgroup();
        cgroups_disable_controllers_above(folder);
    } else {
        error_set(&error, ERROR_USAGE, "brim and its user unit run this program themselves");
    }
    if (error)
        fprintf(stderr, "brim-scope: %s\n", error->message);
    return error != NULL;
}
