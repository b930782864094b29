/* Filling idle cores, going beyond one job a core, and taking that back. */

#include "check.h"
#include "sim/sim.h"

#define MIB 0x1p20

static const int sizes[] = {2, 16};
static SimDaemon *brim;

static Ids run(Jobs jobs, Flags flags)
{
    Ids ids = sim_run(brim, (const Jobs[]){jobs, {0}}, flags);
    sim_wait(brim, ids);
    return ids;
}

static int count_ends(Ids ids, End end)
{
    int count = 0;
    for (int64_t id = ids.first; id <= ids.last; id++)
        count += sim_job(brim, id)->end == end;
    return count;
}

static void assert_why(int64_t id, const char *part)
{
    g_auto(JobView) view = sim_show(brim, id);
    assert_mentions(view.why, part);
}

static void pipelines_run_one_a_core_with_no_overload_and_wider_jobs_fewer(void)
{
    brim = sim_open((Hardware){.cores = 16}, SEED);
    const double cores[] = {1.4, 8};
    for (size_t i = 0; i < G_N_ELEMENTS(cores); i++) {
        Jobs jobs = {i ? "encode" : "pipe", 48, {{2, cores[i], MIB}}};
        run(jobs, (Flags){0});
        double began = world_now();
        run(jobs, (Flags){0});
        assert_between(sim_most_at_once(began), i ? 4 : 16, i ? 5 : 16);
        assert_between(48 * 2 * cores[i] / 16 / (world_now() - began), 0.9, 1);
    }
    g_auto(StatusView) status = queue_status(sim_queue(brim));
    g_assert_cmpint(status.steps, >, 0);
    g_assert_cmpint(status.overloaded_steps, ==, 0);
    sim_close();
}

static void beside_other_work_a_job_fills_what_is_idle_and_gives_way(void)
{
    for (int has_cgroups = 0; has_cgroups <= 1; has_cgroups++) {
        brim = sim_open((Hardware){.cores = 4, .has_cgroups = has_cgroups}, SEED);
        const Program *other = sim_start_other((Phase){1e6, .cores = 1}, 0);
        Jobs jobs = {"encode", 20, {{5, 2, MIB}}};
        run(jobs, (Flags){0});
        double began = world_now(), served = other->run;
        run(jobs, (Flags){0});
        double seconds = world_now() - began;
        g_assert_cmpfloat(20 * 5 * 2 / seconds, >, 2.8);
        g_assert_cmpfloat((other->run - served) / seconds, >, 0.95);
        /* Giving way could take a job past its limit. */
        began = world_now();
        run(jobs, (Flags){.limit = 6});
        g_assert_cmpint(sim_most_at_once(began), ==, 1);
        sim_close();
    }
}

static void niced_work_is_no_competition(void)
{
    brim = sim_open((Hardware){.cores = 2}, SEED);
    sim_start_other((Phase){1e6, .cores = 2}, 19);
    double began = world_now();
    run((Jobs){"gzip", 6, {{1, 1, MIB}}}, (Flags){0});
    g_assert_cmpfloat(world_now() - began, <, 3.1);
    sim_close();
}

static void more_jobs_fill_the_gaps_between_the_briefest_and_give_way(void)
{
    const double lengths[] = {0.001, 0.02};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        brim = sim_open((Hardware){.cores = 2}, SEED);
        Ids ids = run((Jobs){"true", 200, {{lengths[i], 1, MIB}}, .noise = 0.1}, (Flags){0});
        int niced = 0;
        for (int64_t id = ids.first; id <= ids.last; id++)
            niced += sim_job(brim, id)->nice > 0;
        g_assert_cmpint(sim_most_at_once(0), ==, i ? 2 : 6);
        g_assert_cmpint(niced > 0, ==, !i);
        sim_close();
    }
}

/* Teaches that such jobs are small and idle, and then starts some that are not. */
static Ids start_surprise(int cores, Phase later)
{
    Jobs jobs = {"step {#}.dat", 40 * cores, {{3, 0, 4 * MIB}, {1, 0, 4 * MIB}}};
    run(jobs, (Flags){0});
    jobs.count = 8 * cores;
    jobs.phases[1] = later;
    double began = world_now();
    Ids ids = sim_run(brim, (const Jobs[]){jobs, {0}}, (Flags){0});
    sim_sleep(2.9);
    g_assert_cmpint(sim_most_at_once(began), >=, 4 * (int64_t)cores);
    return ids;
}

static void jobs_that_all_take_memory_by_surprise_are_paused_and_none_is_killed(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        brim = sim_open((Hardware){sizes[i], sizes[i] * 512 * MIB}, SEED);
        Ids ids = start_surprise(sizes[i], (Phase){3, 0.1, 400 * MIB});
        sim_sleep(2);
        assert_why(ids.first + 3 * (int64_t)sizes[i], "paused until older jobs have left room");
        sim_wait(brim, ids);
        g_assert_cmpint(count_ends(ids, END_SUCCESS), ==, ids.last - ids.first + 1);
        sim_close();
    }
}

static void jobs_that_all_turn_busy_by_surprise_give_way_to_the_oldest(void)
{
    for (int has_cgroups = 0; has_cgroups <= 1; has_cgroups++) {
        brim = sim_open((Hardware){.cores = 2, .has_cgroups = has_cgroups}, SEED);
        Ids ids = start_surprise(2, (Phase){20, 1, 4 * MIB});
        sim_sleep(3);
        int64_t late = sim_submit(brim, (Jobs){"late", 1, {{1, 1, MIB}}}, (Flags){0});
        sim_sleep(2);
        const Program *younger = sim_job(brim, ids.first + 4);
        g_assert_true(has_cgroups ? younger->is_idle && !younger->is_stopped : younger->is_stopped);
        g_assert_cmpint(sim_job(brim, late)->pid, ==, 0);
        Usage before = world_usage();
        double began = world_now();
        sim_wait(brim, ids);
        g_assert_cmpfloat(sim_job(brim, ids.first)->ended - began, <, 20);
        g_assert_cmpfloat((world_usage().cpu_time - before.cpu_time) / (world_now() - began), >,
                          1.9);
        g_assert_cmpint(world_usage().overloaded_steps - before.overloaded_steps, <=, 1);
        sim_close();
    }
}

static void a_rare_peak_of_memory_is_remembered_for_hundreds_of_runs(void)
{
    brim = sim_open((Hardware){2, 2048 * MIB}, SEED);
    Jobs jobs = {"step {#}.dat", 1, {{1, 0, 900 * MIB}}};
    run(jobs, (Flags){0});
    jobs.phases[0].memory = MIB;
    const int counts[] = {200, 200, 200, 100};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        double began = world_now();
        jobs.count = counts[i];
        g_autofree char *command = g_strdup_printf("step %zu-{#}.dat", i);
        jobs.command = command;
        run(jobs, (Flags){0});
        if (i != 2)
            g_assert_cmpint(sim_most_at_once(began) > 2, ==, i > 2);
        sim_sleep(10);
    }
    sim_close();
}

static void a_server_that_refuses_a_crowd_costs_one_failure_and_none_the_next_time(void)
{
    for (int is_seen_elsewhere = 0; is_seen_elsewhere <= 1; is_seen_elsewhere++) {
        brim = sim_open((Hardware){.cores = 2, .service_limit = 8}, SEED);
        Jobs jobs = {"curl {#}.html", 60, {{0.25, 0.02, MIB}}, .noise = 0.2};
        if (is_seen_elsewhere)
            run(jobs, (Flags){0});
        jobs.phases[0].uses_service = true;
        g_assert_cmpint(count_ends(run(jobs, (Flags){0}), END_REFUSED), ==, 1);
        double began = world_now();
        g_assert_cmpint(count_ends(run(jobs, (Flags){0}), END_REFUSED), ==, 0);
        g_assert_cmpint(sim_most_at_once(began), ==, 6);
        sim_close();
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(pipelines_run_one_a_core_with_no_overload_and_wider_jobs_fewer);
    ADD_TEST(beside_other_work_a_job_fills_what_is_idle_and_gives_way);
    ADD_TEST(niced_work_is_no_competition);
    ADD_TEST(more_jobs_fill_the_gaps_between_the_briefest_and_give_way);
    ADD_TEST(jobs_that_all_take_memory_by_surprise_are_paused_and_none_is_killed);
    ADD_TEST(jobs_that_all_turn_busy_by_surprise_give_way_to_the_oldest);
    ADD_TEST(a_rare_peak_of_memory_is_remembered_for_hundreds_of_runs);
    ADD_TEST(a_server_that_refuses_a_crowd_costs_one_failure_and_none_the_next_time);
    return g_test_run();
}
