#include "check.h"

static void no_cpu_time_is_lost_as_bins_widen(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < 50; round++) {
        Run run = {0};
        double total = 0;
        for (int i = 0; i < 200; i++) {
            double seconds = exp(g_rand_double_range(random, -6, round / 5.0));
            double cores = g_rand_double_range(random, 0, 8);
            profile_add(&run.profile, seconds, cores);
            total += seconds * cores;
        }
        assert_between(run_cores(&run) * run.profile.seconds / total, 0.9999, 1.0001);
    }
}

static void phases_stay_apart(void)
{
    Run run = steady_run(3600, 0);
    profile_add(&run.profile, 3600, 4);
    g_assert_cmpfloat(profile_mean(&run.profile, 0, 3000), ==, 0);
    assert_between(profile_mean(&run.profile, 4000, 9000), 3.999, 4.001);
    g_assert_true(isnan(profile_mean(&run.profile, 8000, 9000)));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(no_cpu_time_is_lost_as_bins_widen);
    ADD_TEST(phases_stay_apart);
    return g_test_run();
}
