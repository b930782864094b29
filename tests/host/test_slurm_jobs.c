#include "check.h"

#include "io/host/slurm_jobs.h"

#define V2 "sys/fs/cgroup/system.slice/slurmstepd.scope/job_7/cpu.stat"
#define V1 "sys/fs/cgroup/cpuacct/slurm/uid_1000/job_8/cpuacct.usage"

static void jobs_are_read_from_either_kind_of_cgroup(void)
{
    g_free(scratch_file(V2, "usage_usec 1000000\nuser_usec 5\n"));
    g_free(scratch_file(V1, "0\n"));
    g_autoptr(SlurmMeter) meter = slurm_meter_new(scratch_folder());
    g_autoptr(GArray) first = slurm_meter_read(meter, 100);
    g_assert_cmpuint(first->len, ==, 0);
    g_free(scratch_file(V2, "usage_usec 31000000\nuser_usec 5\n"));
    g_free(scratch_file(V1, "5000000000\n"));
    g_autoptr(GArray) uses = slurm_meter_read(meter, 110);
    g_assert_cmpuint(uses->len, ==, 2);
    for (guint i = 0; i < 2; i++) {
        JobUse use = g_array_index(uses, JobUse, i);
        g_assert_cmpfloat_with_epsilon(use.cores, use.job == 7 ? 3 : 0.5, 1e-9);
    }
}

#define BY_SLUID "/hpc.slice/slurmstepd.scope/sEKNKTV3WPV500"

/* An idle slurmstepd of root, with no children. */
static void add_stepd(int job, const char *cgroup)
{
    g_autofree char *stat = g_strdup_printf(
                        "%d (slurmstepd) S 1 1 1 0 0 0 0 0 0 0 0 0 0 0 20 0 1 0 5 0 0 0\n", job),
                    *title = g_strdup_printf("slurmstepd: [%d.batch]", job);
    const char *const files[][2] = {
        {"stat", stat}, {"cmdline", title}, {"status", "Uid:\t0\t0\t0\t0\n"}, {"cgroup", cgroup}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *name = g_strdup_printf("proc/%d/%s", job, files[i][0]);
        g_free(scratch_file(name, files[i][1]));
    }
}

static void a_cgroup_is_found_wherever_its_slurmstepd_is(void)
{
    add_stepd(7, "0::" BY_SLUID "/step_batch/slurm\n");
    add_stepd(8, "0::/unmounted/job_8/step_batch/slurm\n");
    g_free(scratch_file("sys/fs/cgroup" BY_SLUID "/cpu.stat", "usage_usec 0\n"));
    g_autoptr(SlurmMeter) meter = slurm_meter_new(scratch_folder());
    g_array_unref(slurm_meter_read(meter, 100));
    g_free(scratch_file("sys/fs/cgroup" BY_SLUID "/cpu.stat", "usage_usec 20000000\n"));
    g_autoptr(GArray) uses = slurm_meter_read(meter, 110);
    /* Job 8 is unknown, and not idle. */
    g_assert_cmpuint(uses->len, ==, 1);
    g_assert_cmpint(g_array_index(uses, JobUse, 0).job, ==, 7);
    g_assert_cmpfloat_with_epsilon(g_array_index(uses, JobUse, 0).cores, 2, 1e-9);
    g_assert_false(slurm_meter_has_walked(meter));

    add_stepd(8, "0::/system.slice/slurmd.service\n");
    g_autoptr(GArray) more = slurm_meter_read(meter, 120);
    g_assert_cmpuint(more->len, ==, 2);
    g_assert_true(slurm_meter_has_walked(meter));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(jobs_are_read_from_either_kind_of_cgroup);
    ADD_TEST(a_cgroup_is_found_wherever_its_slurmstepd_is);
    return g_test_run();
}
