/* Never worse than one job a core: the first tenth of the mixes of bench/mixes.c. */

#include "check.h"
#include "sim/scenario.h"

/* The sanitizers make a simulation many times slower, and need only see its code run. */
#ifdef __SANITIZE_ADDRESS__
#define MIXES 20
#else
#define MIXES 100
#endif

static void no_mix_is_slower_than_one_job_a_core_or_has_more_oom_kills(void)
{
    int much_faster = 0;
    for (guint32 seed = 1; seed <= MIXES; seed++) {
        Scenario mix = scenario_mix(seed);
        Outcome plain = scenario_run(&mix, false), brim = scenario_run(&mix, true);
        g_autofree char *text = scenario_describe(&mix);
        if (brim.seconds > 1.05 * plain.seconds || brim.oom_kills > plain.oom_kills)
            g_test_fail_printf("%.1f s against %.1f s, and %d OOM kills, in %s", brim.seconds,
                               plain.seconds, brim.oom_kills, text);
        much_faster += brim.seconds < 0.75 * plain.seconds;
    }
    g_assert_cmpint(much_faster, >=, MIXES / 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(no_mix_is_slower_than_one_job_a_core_or_has_more_oom_kills);
    return g_test_run();
}
