/* On trees written as the kernel's documentation gives them. */

#include "check.h"
#include "io/host/file.h"
#include "io/host/logout.h"
#include "io/host/machine.h"
#include "io/host/process.h"

static const char *tree(const char *const *paths_and_texts)
{
    g_free(scratch_file("proc/meminfo",
                        "MemTotal: 8000000 kB\nMemFree: 1 kB\nMemAvailable: 6000000 kB\n"));
    for (; *paths_and_texts; paths_and_texts += 2)
        g_free(scratch_file(paths_and_texts[0], paths_and_texts[1]));
    return scratch_folder();
}

static void assert_limits(const char *root, double cores, double total, double available)
{
    Machine *machine = machine_open(root);
    g_assert_cmpfloat(cgroups_cpu(machine_cgroups(machine)).cores, ==, cores);
    g_assert_cmpfloat(machine_memory(machine).total, ==, total);
    g_assert_cmpfloat(machine_memory(machine).available, ==, available);
    machine_destroy(machine);
}

static void the_tightest_v2_ancestor_binds(void)
{
    /* clang-format off */
    assert_limits(tree(WORDS(
        "proc/self/cgroup", "0::/a/b\n",
        "proc/self/mountinfo", "30 1 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n",
        "cg/a/cpu.max", "150000 100000\n",
        "cg/a/b/cpu.max", "max 100000\n",
        "cg/a/memory.max", "max\n",
        "cg/a/b/memory.max", "1000\n",
        "cg/a/b/memory.current", "700\n",
        "cg/a/b/memory.stat", "anon 400\ninactive_file 200\nactive_file 100\n")),
        1.5, 1000, 600);
    /* clang-format on */
}

static void v1_limits_bind_inside_a_container(void)
{
    const char *mounts = "30 1 0:26 /box/1 /cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                         "31 1 0:27 /box/1 /mem rw - cgroup cgroup rw,memory\n";
    /* clang-format off */
    assert_limits(tree(WORDS(
        "proc/self/cgroup", "4:cpu,cpuacct:/box/1\n3:memory:/box/1\n",
        "proc/self/mountinfo", mounts,
        "cpu/cpu.cfs_quota_us", "50000\n",
        "cpu/cpu.cfs_period_us", "100000\n",
        "mem/memory.limit_in_bytes", "9223372036854771712\n")),
        0.5, 8000000 * 1024.0, 6000000 * 1024.0);
    /* clang-format on */
}

static void pressure_is_unknown_where_the_kernel_has_none(void)
{
    Machine *machine = machine_open(tree(
        WORDS("proc/stat", "cpu 0 0 0 0\ncpu0 1 0 1 300 100 0 0 0\ncpu2 1 0 1 50 300 0 0 50\n")));
    Counters counters;
    machine_read_counters(machine, &counters);
    g_assert_cmpfloat(counters.idle[0], ==, 4);
    g_assert_true(isnan(counters.idle[1]));
    g_assert_cmpfloat(counters.io_stalled, ==, 2);
    g_assert_true(isnan(counters.memory_stalled));
    machine_destroy(machine);
}

static void a_process_name_can_hold_anything(void)
{
    const char *root = tree(WORDS(
        "proc/7/stat", "7 (a) Z 1 (\n) S 3 7 5 0 -1 0 0 0 0 0 100 50 25 25 20 0 2 0 999 0 10 0\n"));
    auto_fd int proc = file_open_directory(root, "/proc");
    Process process;
    g_assert_true(process_open(proc, 7, &process));
    process_close(&process);
    g_assert_cmpint(process.parent, ==, 3);
    g_assert_cmpfloat(process.cpu_time, ==, 2);
    g_assert_cmpint(process_start(proc, 7), ==, 999);
    g_assert_cmpint(process_start(proc, 8), ==, -1);
}

static void logout_is_a_danger_only_where_systemd_kills(void)
{
    const char *session = "0::/user.slice/user-1.slice/session-2.scope\n";
    const char *app = "0::/user.slice/user-1.slice/user@1.service/app.slice/a.scope\n";
    const char *root = tree(WORDS("etc/systemd/logind.conf", "[Login]\n"));
    g_assert_null(logout_danger(root, "ann", session));
    tree(WORDS("etc/systemd/logind.conf.d/a.conf", "[Login]\nKillUserProcesses=yes\n"));
    assert_mentions(logout_danger(root, "ann", session), "KillUserProcesses");
    g_assert_null(logout_danger(root, "root", session));
    assert_mentions(logout_danger(root, "ann", app), "enable-linger");
    tree(WORDS("var/lib/systemd/linger/ann", ""));
    g_assert_null(logout_danger(root, "ann", app));
}

static void another_process_has_the_limits_of_its_own_cgroups(void)
{
    const char *root = tree(WORDS("proc/self/cgroup", "0::/a/brim-job-7\n", "proc/self/mountinfo",
                                  "1 1 0:1 / /cg rw - cgroup2 none rw\n", "cg/a/memory.max",
                                  "max\n", "cg/b/memory.max", "1000\n", "cg/b/pids.max", "50\n",
                                  "cg/b/pids.current", "45\n", "cg/b/c/pids.max", "20\n",
                                  "cg/b/c/pids.current", "3\n", "cg/b/c/cpu.max", "max 100000\n"));
    g_autofree char *membership = cgroups_membership(root);
    g_assert_cmpstr(membership, ==, "0::/a\n");
    Cgroups *own = cgroups_open(root, NULL), *other = cgroups_open(root, "0::/b/c\n");
    g_auto(GStrv) none = cgroups_limiting(own);
    g_auto(GStrv) limiting = cgroups_limiting(other);
    g_assert_null(*none);
    g_assert_cmpuint(g_strv_length(limiting), ==, 1);
    g_assert_true(g_str_has_suffix(*limiting, "/cg/b"));
    g_assert_true(isinf(cgroups_spare_tasks(own)));
    g_assert_cmpfloat(cgroups_spare_tasks(other), ==, 5);
    cgroups_destroy(own);
    cgroups_destroy(other);
}

static void a_job_gives_way_only_with_the_cpu_controller(void)
{
    const char *root = tree(WORDS(
        "with/cgroup.subtree_control", "cpuset cpu\n", "with/brim-job-7/cpu.weight", "",
        "without/cgroup.subtree_control", "cpuset memory\n", "without/brim-job-7/cpu.stat", ""));
    auto_fd int with = file_open_directory(root, "/with");
    auto_fd int without = file_open_directory(root, "/without");
    g_assert_true(cgroups_can_weigh(with));
    g_assert_true(cgroups_give_way(with, 7, true));
    g_assert_cmpfloat(file_read_value(with, "brim-job-7/cpu.weight", ""), ==, 1);
    g_assert_true(cgroups_give_way(with, 7, false));
    g_assert_cmpfloat(file_read_value(with, "brim-job-7/cpu.weight", ""), ==, 100);
    g_assert_false(cgroups_give_way(with, 8, true));
    g_assert_false(cgroups_can_weigh(without) || cgroups_give_way(without, 7, true));
    g_assert_false(cgroups_can_weigh(-1) || cgroups_give_way(-1, 7, true));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_tightest_v2_ancestor_binds);
    ADD_TEST(v1_limits_bind_inside_a_container);
    ADD_TEST(pressure_is_unknown_where_the_kernel_has_none);
    ADD_TEST(a_process_name_can_hold_anything);
    ADD_TEST(another_process_has_the_limits_of_its_own_cgroups);
    ADD_TEST(a_job_gives_way_only_with_the_cpu_controller);
    ADD_TEST(logout_is_a_danger_only_where_systemd_kills);
    return g_test_run();
}
