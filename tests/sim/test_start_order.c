/* Which job of a run starts first, and when one that failed starts again. */

#include "check.h"
#include "drivers/queue/backoff.h"
#include "sim/sim.h"

/* More than the front of a lane holds. */
#define MANY 100

static SimDaemon *brim;

static void open_machine(void)
{
    brim = sim_open((Hardware){.cores = 2}, SEED);
}

static Jobs busy(const char *command, int count, double seconds)
{
    return (Jobs){command, count, {{seconds, 1, .memory = 0x1p20}}};
}

/* Runs two sets of jobs as one run, to its end. */
static Ids run(Jobs early, Jobs late)
{
    Ids ids = sim_run(brim, (const Jobs[]){early, late, {0}}, (Flags){0});
    sim_wait(brim, ids);
    return ids;
}

static double start_of(int64_t id)
{
    return sim_job(brim, id)->started;
}

static void assert_in_order(int64_t first, int64_t last)
{
    for (int64_t id = first; id < last; id++)
        g_assert_cmpint(sim_job(brim, id)->pid, <, sim_job(brim, id + 1)->pid);
}

static void assert_last_went_first(Ids ids)
{
    g_assert_cmpint(sim_job(brim, ids.last)->pid, <, sim_job(brim, ids.first)->pid);
    assert_in_order(ids.first, ids.last - 1);
}

static void the_biggest_input_starts_first_on_a_first_run(void)
{
    open_machine();
    double began = world_now();
    /* A size that all share is far above those that differ. */
    assert_last_went_first(run(busy("map 9G 1M", MANY, 1), busy("map 9G 80M", 1, 80)));
    g_assert_cmpfloat((MANY + 80) / (2 * (world_now() - began)), >, 0.95);
    sim_close();
}

static void sizes_count_where_the_program_is_known_only_from_other_uses(void)
{
    open_machine();
    run(busy("map --check", 2, 1), (Jobs){0});
    assert_last_went_first(run(busy("map 1M", 4, 1), busy("map 9M", 1, 9)));
    sim_close();
}

static void known_times_count_before_sizes(void)
{
    open_machine();
    Jobs quick = busy("solve 500", MANY, 1), slow = busy("solve 20", 1, 30);
    Ids ids = run(quick, slow);
    assert_in_order(ids.first, ids.last);
    assert_last_went_first(run(quick, slow));
    sim_close();
}

static void jobs_of_about_one_length_keep_their_order_though_they_are_numbered(void)
{
    open_machine();
    Jobs jobs = busy("step {#}", MANY + 20, 1);
    jobs.spread = 0.03;
    for (int round = 0; round < 2; round++) {
        Ids ids = run(jobs, (Jobs){0});
        assert_in_order(ids.first, ids.last);
    }
    sim_close();
}

static void submitted_jobs_keep_their_order(void)
{
    open_machine();
    Ids ids = {.first = sim_submit(brim, busy("pack 1M", 5, 1), (Flags){0})};
    ids.last = sim_submit(brim, busy("pack 80M", 1, 80), (Flags){0});
    sim_wait(brim, ids);
    g_assert_cmpfloat(start_of(ids.last), >, start_of(ids.first));
    assert_in_order(ids.first, ids.last);
    sim_close();
}

static void waits_before_retries_double_up_to_the_cap_and_differ_among_jobs(void)
{
    Job job = {.id = 1, .tries = 1};
    double first = backoff_seconds(&job);
    g_assert_true(first >= 0.1 && first <= 0.2);
    g_assert_cmpfloat(backoff_seconds(&(Job){.id = 2, .tries = 1}), !=, first);
    job.tries = 4;
    g_assert_cmpfloat_with_epsilon(backoff_seconds(&job), 8 * first, 1e-9);
    job.tries = 1000;
    g_assert_true(backoff_seconds(&job) >= 15 && backoff_seconds(&job) <= 30);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_biggest_input_starts_first_on_a_first_run);
    ADD_TEST(sizes_count_where_the_program_is_known_only_from_other_uses);
    ADD_TEST(known_times_count_before_sizes);
    ADD_TEST(jobs_of_about_one_length_keep_their_order_though_they_are_numbered);
    ADD_TEST(submitted_jobs_keep_their_order);
    ADD_TEST(waits_before_retries_double_up_to_the_cap_and_differ_among_jobs);
    return g_test_run();
}
