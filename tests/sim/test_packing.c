/* How the queue packs jobs. On a real machine these counts would depend on whatever else runs. */

#include "check.h"
#include "sim/sim.h"

#define MIB 0x1p20
#define LONG 600

static const int sizes[] = {2, 16};
static SimDaemon *brim;

static void open_machine(int cores)
{
    brim = sim_open((Hardware){.cores = cores, .service_slots = 1}, SEED);
}

/* Runs them to their end, and returns the most that ran at once. */
static int run(Jobs jobs, Flags flags)
{
    double began = world_now();
    sim_wait(brim, sim_run(brim, (const Jobs[]){jobs, {0}}, flags));
    return sim_most_at_once(began);
}

static Jobs busy(const char *command, int count, double seconds, double cores)
{
    return (Jobs){command, count, {{seconds, cores, .memory = MIB}}, 0};
}

static void assert_why(int64_t id, const char *part)
{
    g_auto(JobView) view = sim_show(brim, id);
    assert_mentions(view.why, part);
}

static void jobs_that_wait_are_packed_many_to_a_core_up_to_max_jobs(void)
{
    open_machine(1);
    g_assert_cmpint(run(busy("sleep 0.4", 40, 0.4, 0.002), (Flags){.max_jobs = 9}), ==, 9);
    sim_close();
}

static void busy_jobs_run_one_to_a_core_also_across_two_runs(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        open_machine(sizes[i]);
        Jobs jobs = busy("work", 2 * sizes[i], 0.4, 1);
        Ids first = sim_run(brim, (const Jobs[]){jobs, {0}}, (Flags){0});
        run(jobs, (Flags){0});
        sim_wait(brim, first);
        g_assert_cmpint(sim_most_at_once(0), ==, sizes[i]);
        sim_close();
    }
}

static void a_threaded_job_gets_room_once_seen_and_cpus_speaks_for_it_before(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        open_machine(sizes[i]);
        Jobs jobs = busy("work", 3, 0.4, sizes[i]);
        g_assert_cmpint(run(jobs, (Flags){.cpus = sizes[i]}), ==, 1);
        /* A second fills the gaps that the first leaves. */
        g_assert_cmpint(run(jobs, (Flags){0}), ==, 2);
        sim_close();
    }
}

static void other_peoples_load_counts_as_do_cores_left_for_them(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        open_machine(sizes[i]);
        int half = sizes[i] / 2;
        Jobs jobs = busy("work", 3 * half, 0.4, 1);
        g_assert_cmpint(run(jobs, (Flags){.leave_cpus = half}), ==, half);
        sim_start_other((Phase){LONG, .cores = half}, 0);
        g_assert_cmpint(run(jobs, (Flags){0}), ==, half);
        sim_close();
    }
}

static void two_daemons_share_the_machine(void)
{
    open_machine(2);
    SimDaemon *other = sim_add_daemon();
    const Jobs jobs[] = {{"work", 12, {{0.5, 1, .memory = MIB}}, 0.1}, {0}};
    Ids ids = sim_run(other, jobs, (Flags){0});
    sim_sleep(0.01);
    sim_wait(brim, sim_run(brim, jobs, (Flags){0}));
    sim_wait(other, ids);
    g_assert_cmpint(sim_most_at_once(sim_job(brim, 4)->started), ==, 2);
    assert_between(sim_job(brim, 12)->ended - sim_job(other, 12)->ended, -1.5, 1.5);
    sim_close();
}

static void demand_is_measured_truly_on_a_crowded_machine(void)
{
    open_machine(2);
    sim_start_other((Phase){LONG, .cores = 4}, 0);
    const double jobs[][2] = {{0.6, 1}, {0.8, 0.25}, {0.5, 2}, {0.03, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        run(busy("work", 1, jobs[i][0], jobs[i][1]), (Flags){0});
        g_auto(JobView) view = sim_show(brim, (int64_t)i + 1);
        assert_between(view.cores / jobs[i][1], 0.9, 1.1);
        g_assert_cmpfloat(view.seconds, >, 1.2 * jobs[i][0]);
    }
    sim_close();
}

static void no_job_starts_that_the_memory_is_not_expected_to_hold(void)
{
    open_machine(2);
    double memory = world_hardware().memory;
    Jobs sleepers = busy("sleep 0.4", 3, 0.4, 0.002);
    g_assert_cmpint(run(sleepers, (Flags){.memory = 0.6 * memory}), ==, 1);
    g_assert_cmpint(run(sleepers, (Flags){.leave_mem = 2 * memory}), ==, 1);
    /* The program ignores its number, but brim cannot know that, and so makes no bet on it. */
    Jobs jobs = {"work 10", 20, {{0.5, 0.01, .memory = 100 * MIB}}, 0};
    g_assert_cmpint(run(jobs, (Flags){0}), >, 4);
    jobs.command = "work 1000000";
    jobs.count = 4;
    Ids ids = sim_run(brim, (const Jobs[]){jobs, {0}}, (Flags){0});
    sim_sleep(0.4);
    g_assert_cmpint(sim_most_at_once(world_now()), ==, 2);
    sim_wait(brim, ids);
    /* Even one job a core is too many for these. */
    jobs = (Jobs){"big", 1, {{3, 1, .memory = 0.6 * memory}}, 0};
    run(jobs, (Flags){0});
    jobs.count = 3;
    g_assert_cmpint(run(jobs, (Flags){0}), ==, 1);
    sim_close();
}

static void jobs_that_slow_each_other_down_stop_being_added(void)
{
    open_machine(2);
    Jobs jobs = {"get", 70, {{0.1, 0.01, .memory = MIB, .uses_service = true}}, 0.05};
    g_assert_cmpint(run(jobs, (Flags){0}), <=, 8);
    g_assert_cmpint(sim_most_at_once(sim_job(brim, 60)->started), <=, 4);
    sim_close();
}

static void a_wide_job_is_not_starved_by_narrow_ones_and_a_short_one_may_pass_it(void)
{
    open_machine(2);
    Jobs brief = busy("work 0.1", 1, 0.1, 1);
    run(brief, (Flags){0});
    int64_t first = sim_submit(brim, busy("long", 1, 50, 1), (Flags){.limit = 100});
    int64_t wide = sim_submit(brim, busy("wide", 1, 0.2, 2), (Flags){.cpus = 2, .memory = MIB});
    int64_t narrow = sim_submit(brim, busy("narrow", 1, 0.2, 1), (Flags){0});
    int64_t passer = sim_submit(brim, brief, (Flags){0});
    sim_sleep(2);
    g_assert_cmpint(sim_job(brim, passer)->end, ==, END_SUCCESS);
    assert_why(wide, "raise the overload risk to");
    assert_why(narrow, "could delay job 3, which holds the reservation");
    sim_wait(brim, (Ids){first, passer});
    g_assert_cmpfloat(sim_job(brim, first)->ended, <=, sim_job(brim, wide)->started);
    g_assert_cmpfloat(sim_job(brim, wide)->started, <, sim_job(brim, narrow)->started);
    sim_close();
}

static void background_jobs_give_way_youngest_first_and_resume_after(void)
{
    open_machine(2);
    const Flags background = {.background = true};
    const Program *older = sim_job(brim, sim_submit(brim, busy("a", 1, LONG, 1), background));
    const Program *younger = sim_job(brim, sim_submit(brim, busy("b", 1, LONG, 1), background));
    sim_sleep(2);
    int64_t front = sim_submit(brim, busy("c", 1, LONG, 1), (Flags){0});
    sim_sleep(3);
    g_assert_true(younger->is_stopped && !older->is_stopped);
    assert_why(2, "background job, paused while other work needs the CPU");
    sim_cancel(brim, front);
    sim_sleep(3);
    g_assert_false(younger->is_stopped);
    Program *other = sim_start_other((Phase){LONG, .cores = 2}, 0);
    sim_sleep(10);
    g_assert_true(younger->is_stopped && older->is_stopped);
    world_kill(other);
    sim_sleep(20);
    g_assert_false(younger->is_stopped || older->is_stopped);
    sim_close();
}

static void jobs_that_idle_for_ever_hold_their_shares_of_memory_only_for_a_while(void)
{
    open_machine(2);
    run(busy("sleep 0.001", 1, 0.002, 0.5), (Flags){0});
    for (int i = 0; i < 2; i++)
        sim_submit(brim, busy("sleep 6000", 1, 6000, 0), (Flags){0});
    int64_t third = sim_submit(brim, busy("other", 1, 6000, 0), (Flags){0});
    sim_sleep(30);
    assert_why(third - 1, "it is running");
    assert_why(third, "its share of one job a core");
    sim_sleep(200);
    assert_why(third, "it is running");
    sim_close();
}

static double overload_of(Jobs jobs, Flags flags)
{
    Usage before = world_usage();
    run(jobs, flags);
    Usage after = world_usage();
    return (double)(after.overloaded_steps - before.overloaded_steps) /
           (after.steps - before.steps);
}

static void jobs_that_are_known_to_idle_and_then_compute_do_not_all_get_in_while_idle(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        open_machine(sizes[i]);
        Jobs jobs = {"fit {#}.csv", 20 * sizes[i], {{3, 0, MIB}, {2, 1, MIB}}, 0};
        run(jobs, (Flags){0});
        run(jobs, (Flags){0});
        double began = world_now();
        g_assert_cmpfloat(overload_of(jobs, (Flags){0}), <=, 0.01);
        /* One job a core takes 100 seconds. */
        g_assert_cmpfloat(world_now() - began, <, 80);
        sim_close();
    }
}

static void idle_jobs_keep_the_cores_that_they_asked_for_until_one_has_shown_its_whole_life(void)
{
    open_machine(16);
    Jobs jobs = {"fit {#}.csv", 24, {{60, 0, MIB}, {20, 4, MIB}}, 0};
    g_assert_cmpfloat(overload_of(jobs, (Flags){.cpus = 4}), ==, 0);
    sim_close();
}

static void one_short_job_does_not_set_the_step_of_many_long_ones(void)
{
    open_machine(16);
    sim_run(brim, (const Jobs[]){busy("long", 15, 2 * LONG, 1), {0}}, (Flags){0});
    sim_sleep(LONG);
    g_auto(StatusView) before = queue_status(sim_queue(brim));
    run(busy("short", 200, 1, 1), (Flags){0});
    g_auto(StatusView) after = queue_status(sim_queue(brim));
    assert_between(after.steps - before.steps, 1, 4);
    sim_close();
}

static void a_job_that_waits_for_another_does_not_keep_it_out_by_its_cores_or_memory(void)
{
    open_machine(2);
    const Flags big = {.cpus = 2, .memory = 0.6 * world_hardware().memory};
    int64_t parent = sim_submit(brim, busy("parent", 1, LONG, 0), big);
    int64_t child = sim_submit(brim, busy("child", 1, LONG, 1), big);
    sim_sleep(5);
    assert_why(child, "of memory");
    queue_count_waiter(sim_queue(brim), parent, 1);
    sim_sleep(0.01);
    assert_why(child, "it is running");
    sim_close();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(jobs_that_wait_are_packed_many_to_a_core_up_to_max_jobs);
    ADD_TEST(busy_jobs_run_one_to_a_core_also_across_two_runs);
    ADD_TEST(a_threaded_job_gets_room_once_seen_and_cpus_speaks_for_it_before);
    ADD_TEST(other_peoples_load_counts_as_do_cores_left_for_them);
    ADD_TEST(two_daemons_share_the_machine);
    ADD_TEST(demand_is_measured_truly_on_a_crowded_machine);
    ADD_TEST(no_job_starts_that_the_memory_is_not_expected_to_hold);
    ADD_TEST(jobs_that_slow_each_other_down_stop_being_added);
    ADD_TEST(a_wide_job_is_not_starved_by_narrow_ones_and_a_short_one_may_pass_it);
    ADD_TEST(background_jobs_give_way_youngest_first_and_resume_after);
    ADD_TEST(jobs_that_idle_for_ever_hold_their_shares_of_memory_only_for_a_while);
    ADD_TEST(jobs_that_are_known_to_idle_and_then_compute_do_not_all_get_in_while_idle);
    ADD_TEST(idle_jobs_keep_the_cores_that_they_asked_for_until_one_has_shown_its_whole_life);
    ADD_TEST(one_short_job_does_not_set_the_step_of_many_long_ones);
    ADD_TEST(a_job_that_waits_for_another_does_not_keep_it_out_by_its_cores_or_memory);
    return g_test_run();
}
