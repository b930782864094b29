/* On trees written as the kernel's documentation gives them. tests/vm has the real thing. */

#include "check.h"
#include "io/host/cgroup.h"
#include "io/host/file.h"
#include "io/host/scope.h"

#define USER "/user.slice/user-7.slice"
#define SESSION USER "/session-2.scope"
#define APPS USER "/user@7.service/app.slice"
#define TERMINAL APPS "/terminals.slice/first.scope"
#define LINE(path) "0::" path "\n"

static void put(const char *cgroup, const char *file, const char *text)
{
    g_autofree char *path = g_build_filename(".", CGROUP_MOUNT, cgroup, file, NULL);
    g_free(scratch_file(path, text));
}

static void only_a_caller_in_a_scope_of_the_user_gets_one(void)
{
    g_autofree char *scope = scope_for(7, "/a", 1, LINE(SESSION));
    g_autofree char *same = scope_for(7, "/a", 1, LINE(TERMINAL));
    g_autofree char *other_home = scope_for(7, "/b", 1, LINE(SESSION));
    g_autofree char *other_key = scope_for(7, "/a", 3, LINE(SESSION));
    g_assert_true(g_str_has_prefix(scope, "0::" APPS "/brim-"));
    g_assert_cmpstr(scope, ==, same);
    g_assert_cmpstr(scope, !=, other_home);
    g_assert_cmpstr(scope, !=, other_key);
    g_assert_null(scope_for(8, "/a", 1, LINE(SESSION)));
    const char *const staying[] = {"",
                                   LINE("/"),
                                   LINE(APPS "/backup.service"),
                                   LINE(APPS "/container.service/init.scope"),
                                   LINE("/system.slice/slurmstepd.scope"),
                                   "4:memory:/small\n" LINE(SESSION),
                                   scope};
    for (size_t i = 0; i < G_N_ELEMENTS(staying); i++)
        g_assert_null(scope_for(7, "/a", 1, staying[i]));
}

static void a_limit_on_only_one_side_forbids_the_scope(void)
{
    const char *root = scratch_folder(), *scope = LINE(APPS "/brim-1.scope");
    const char *const limits[][3] = {{"memory.max", "1000\n", "max\n"},
                                     {"memory.high", "1000\n", "max\n"},
                                     {"cpu.max", "5000 100000\n", "max 100000\n"},
                                     {"cpu.weight", "1000\n", "100\n"},
                                     {"cpuset.cpus", "0-1\n", "\n"},
                                     {"io.max", "8:0 rbps=1000\n", ""}};
    put(USER, "memory.max", "1000\n");
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        const char *const places[] = {SESSION, APPS "/terminals.slice", APPS};
        for (size_t place = 0; place < G_N_ELEMENTS(places); place++) {
            put(places[place], limits[i][0], limits[i][1]);
            g_assert_cmpint(scope_has_same_limits(root, LINE(SESSION), scope), ==, place == 1);
            g_assert_cmpint(scope_has_same_limits(root, LINE(TERMINAL), scope), ==, place != 1);
            put(places[place], limits[i][0], limits[i][2]);
        }
    }
    put(USER, "pids.max", "10\n");
    put(SESSION, "pids.max", "max\n");
    put(TERMINAL, "pids.max", "500\n");
    g_assert_true(isinf(scope_task_limit(root, LINE(SESSION), scope)));
    g_assert_cmpfloat(scope_task_limit(root, LINE(TERMINAL), scope), ==, 500);
}

static void a_session_that_outlives_the_logout_is_left_only_with_lingering(void)
{
    const char *root = scratch_folder(), *scope = LINE(APPS "/brim-1.scope");
    g_assert_true(scope_is_lost_sooner(root, "ann", LINE(SESSION), scope));
    g_assert_false(scope_is_lost_sooner(root, "ann", LINE(TERMINAL), scope));
    g_free(scratch_file("var/lib/systemd/linger/ann", ""));
    g_assert_false(scope_is_lost_sooner(root, "ann", LINE(SESSION), scope));
}

static void the_cgroup_beside_the_jobs_counts_as_its_parent(void)
{
    g_free(scratch_file("proc/self/cgroup", LINE(APPS "/brim.service/" MAIN_CGROUP)));
    g_autofree char *membership = cgroups_membership(scratch_folder());
    g_assert_cmpstr(membership, ==, LINE(APPS "/brim.service"));
}

static void controllers_are_disabled_only_in_a_cgroup_of_brim(void)
{
    put("/unit", "cgroup.subtree_control", "");
    put("/unit/.control", "cgroup.procs", "");
    auto_fd int folder = file_open_directory(scratch_folder(), CGROUP_MOUNT "/unit/.control");
    for (int is_own = 0; is_own < 2; is_own++) {
        char text[16];
        cgroups_disable_controllers_above(folder);
        file_read(folder, "../cgroup.subtree_control", text, sizeof text);
        g_assert_cmpint(*text == '-', ==, is_own);
        put("/unit/" MAIN_CGROUP, "cgroup.procs", "");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(only_a_caller_in_a_scope_of_the_user_gets_one);
    ADD_TEST(a_limit_on_only_one_side_forbids_the_scope);
    ADD_TEST(a_session_that_outlives_the_logout_is_left_only_with_lingering);
    ADD_TEST(the_cgroup_beside_the_jobs_counts_as_its_parent);
    ADD_TEST(controllers_are_disabled_only_in_a_cgroup_of_brim);
    return g_test_run();
}
