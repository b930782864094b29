/* Builds, whose steps come one by one through `brim exec`. */

#include "check.h"
#include "sim/build.h"

#define GIB 0x1p30

static void heavy_steps_are_never_killed_and_light_ones_go_on_beside_them(void)
{
    for (int cores = 2; cores <= 8; cores *= 2) {
        const BuildScenario scenario = {{cores, cores * GIB}, 30 * cores,
                                        30 * cores,           3,
                                        {2, 1, 0.1 * GIB},    {15, 1, 0.72 * cores * GIB}};
        g_assert_cmpint(build_plainly(&scenario, 2).oom_kills, >, 0);
        double serial = build_plainly(&scenario, 1).seconds;
        SimDaemon *daemon = sim_open(scenario.hardware, SEED);
        for (int round = 0; round < 2; round++) {
            BuildOutcome outcome = build_with_brim(daemon, &scenario, 8 * cores);
            g_assert_cmpint(outcome.oom_kills, ==, 0);
            g_assert_cmpfloat(serial / outcome.seconds, >, round ? 1.5 : 1.3);
        }
        sim_close();
    }
}

static void with_room_a_build_is_as_fast_as_one_a_core_whatever_else_runs(void)
{
    const Phase step = {2, 1, 0.4 * GIB};
    const BuildScenario scenario = {{4, 4 * GIB}, 100, 100, 0, step, step};
    double plain = build_plainly(&scenario, 4).seconds;
    SimDaemon *daemon = sim_open(scenario.hardware, SEED);
    for (int round = 0; round < 2; round++)
        g_assert_cmpfloat(build_with_brim(daemon, &scenario, 32).seconds, <, 1.03 * plain);
    sim_start_other((Phase){1e6, .cores = 4}, 0);
    sim_sleep(5);
    double began = world_now();
    build_with_brim(daemon, &scenario, 32);
    g_assert_cmpint(sim_most_at_once(began + 10), ==, 4);
    g_assert_cmpint(sim_job(daemon, 300)->nice, >, 0);
    sim_close();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(heavy_steps_are_never_killed_and_light_ones_go_on_beside_them);
    ADD_TEST(with_room_a_build_is_as_fast_as_one_a_core_whatever_else_runs);
    return g_test_run();
}
