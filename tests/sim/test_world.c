/* The simulated machine must behave as the kernel does, or nothing that runs on it means much. */

#include "check.h"
#include "sim/sim.h"

#define GIB 0x1p30

static void busy_threads_share_cores_by_their_nice_values(void)
{
    sim_open((Hardware){.cores = 2}, SEED);
    const Program *plain = sim_start_other((Phase){100, .cores = 2}, 0);
    const Program *niced = sim_start_other((Phase){100, .cores = 2}, 5);
    sim_sleep(10);
    /* The kernel's weights are 1,024 and 335. */
    assert_between(plain->run / niced->run, 3.0, 3.1);
    assert_between(plain->run + niced->run, 19.99, 20.01);
    assert_between(niced->run + niced->wait, 19.99, 20.01);
    sim_close();
}

static void bursts_queue_before_the_machine_is_full(void)
{
    SimDaemon *daemon = sim_open((Hardware){.cores = 2}, SEED);
    const Jobs jobs[] = {{"work", 8, {{1, .cores = 0.25}}}, {0}};
    assert_between(sim_job(daemon, sim_run_plainly(daemon, jobs, 2).last)->wait, 0, 0);
    const Program *crowded = sim_job(daemon, sim_run_plainly(daemon, jobs, 8).last);
    /* Eight such real jobs on two cores take 1.24 times as long as alone. */
    assert_between(crowded->ended - crowded->started, 1.1, 1.3);
    assert_between(crowded->run, 0.2499, 0.2501);
    sim_close();
}

static void the_biggest_job_is_killed_for_memory(void)
{
    SimDaemon *daemon = sim_open((Hardware){.cores = 2, .memory = GIB}, SEED);
    const Jobs jobs[] = {{"big", 1, {{5, .memory = 0.7 * GIB}}},
                         {"late", 1, {{.seconds = 1}, {1, .memory = 0.4 * GIB}}},
                         {0}};
    sim_run_plainly(daemon, jobs, 2);
    g_assert_cmpint(sim_job(daemon, 1)->end, ==, END_OOM);
    g_assert_cmpint(sim_job(daemon, 2)->end, ==, END_SUCCESS);
    sim_close();
}

static void the_disk_slows_and_the_service_refuses(void)
{
    SimDaemon *daemon =
        sim_open((Hardware){.cores = 8, .service_slots = 1, .service_limit = 2}, SEED);
    const Jobs jobs[] = {
        {"dd", 4, {{1, .uses_disk = true}}}, {"get", 3, {{1, .uses_service = true}}}, {0}};
    double began = world_now();
    sim_run_plainly(daemon, jobs, 8);
    assert_between(sim_job(daemon, 1)->ended - began, 3.999, 4.001);
    assert_between(sim_job(daemon, 5)->ended - began, 1.999, 2.001);
    g_assert_cmpint(sim_job(daemon, 7)->end, ==, END_REFUSED);
    sim_close();
}

static double random_mix(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    int cores = g_rand_int_range(random, 1, 7);
    SimDaemon *daemon = sim_open((Hardware){.cores = cores}, seed);
    Jobs jobs[] = {{.command = "a {#}"}, {.command = "b {#}"}, {0}};
    for (size_t i = 0; i < 2; i++)
        jobs[i] = (Jobs){jobs[i].command,
                         6,
                         {{g_rand_double(random) + 0.1, g_rand_double(random)},
                          {1, g_rand_double_range(random, 0, 3)}},
                         0.5};
    double began = world_now(), work = 0;
    Ids ids = sim_run(daemon, jobs, (Flags){0});
    sim_wait(daemon, ids);
    for (int64_t id = ids.first; id <= ids.last; id++) {
        const Phase *phases = sim_job(daemon, id)->phases;
        work += phases[0].seconds * phases[0].cores + phases[1].seconds * phases[1].cores;
    }
    double seconds = world_now() - began;
    assert_between(world_usage().cpu_time, work - 1e-6, work + 1e-6);
    g_assert_cmpfloat(work, <=, seconds * cores * 1.0001);
    sim_close();
    return seconds;
}

static void all_work_is_done_and_a_seed_repeats(void)
{
    for (guint32 seed = 1; seed <= 10; seed++) {
        double first = random_mix(seed);
        g_assert_cmpfloat(random_mix(seed), ==, first);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(busy_threads_share_cores_by_their_nice_values);
    ADD_TEST(bursts_queue_before_the_machine_is_full);
    ADD_TEST(the_biggest_job_is_killed_for_memory);
    ADD_TEST(the_disk_slows_and_the_service_refuses);
    ADD_TEST(all_work_is_done_and_a_seed_repeats);
    return g_test_run();
}
