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

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(jobs_are_read_from_either_kind_of_cgroup);
    return g_test_run();
}
