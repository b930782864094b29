#include "check.h"
#include "core/sched/concurrency.h"
#include "core/sched/plan.h"

/* Runs rounds of jobs against a service that serves this many at once. Returns the last crowd. */
static double settle(ConcurrencyLimit crowd, double servers, int rounds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    SlowdownStats history = {0};
    crowd.history = &history;
    for (int round = 0; round < rounds; round++) {
        crowd.like_running = crowd.disk_jobs = 0;
        while (crowd.like_running < 256 && !concurrency_check(&crowd).hold)
            crowd.disk_jobs = ++crowd.like_running;
        for (int job = 0; job < (int)crowd.like_running; job++)
            slowdown_stats_learn(&history, crowd.like_running,
                                 fmax(1, crowd.like_running / servers) *
                                     g_rand_double_range(random, 0.9, 1.1));
    }
    return crowd.like_running;
}

static void jobs_that_only_wait_grow_from_one_a_core(void)
{
    g_assert_cmpfloat(settle((ConcurrencyLimit){.cores = 2}, INFINITY, 1), ==, 2);
    g_assert_cmpfloat(settle((ConcurrencyLimit){.cores = 2}, INFINITY, 5), ==, 256);
}

static void a_saturated_service_gets_no_more(void)
{
    g_assert_cmpfloat(settle((ConcurrencyLimit){.cores = 2}, 2, 12), ==, 2);
    g_assert_cmpfloat(settle((ConcurrencyLimit){.cores = 2}, 16, 12), ==, 16);
}

static void the_first_quick_ends_of_a_crowd_prove_nothing(void)
{
    SlowdownStats history = {0};
    slowdown_stats_learn(&history, 2, 1);
    slowdown_stats_learn(&history, 8, 1);
    g_assert_cmpfloat(concurrency_limit(&(ConcurrencyLimit){.history = &history, .cores = 2}).limit,
                      ==, 8);
}

static void a_busy_disk_gets_the_fewest_jobs_that_keep_it_busy(void)
{
    ConcurrencyLimit crowd = {
        .cores = 16, .waiting = 1000, .waits_for_disk = true, .io_pressure = 0.6};
    g_assert_cmpfloat(settle(crowd, 4, 12), ==, 4);
    g_assert_cmpfloat(settle(crowd, 1, 12), ==, 2);
    g_assert_cmpfloat(settle(crowd, 64, 12), ==, 16);
}

static void the_plan_follows_shares_and_admits_ignorance(void)
{
    Planned jobs[] = {{.seconds = 4, .share = 0.5, .running = true},
                      {.seconds = 10, .share = 0.5},
                      {.seconds = 1, .share = 0.5},
                      {.seconds = NAN, .share = 1},
                      {.seconds = 1, .share = 0.5}};
    plan_starts(jobs, G_N_ELEMENTS(jobs), 1);
    g_assert_cmpfloat(jobs[1].start, ==, 0);
    g_assert_cmpfloat(jobs[2].start, ==, 4);
    g_assert_cmpfloat(jobs[3].start, ==, 10);
    g_assert_true(isnan(jobs[4].start));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(jobs_that_only_wait_grow_from_one_a_core);
    ADD_TEST(a_saturated_service_gets_no_more);
    ADD_TEST(the_first_quick_ends_of_a_crowd_prove_nothing);
    ADD_TEST(a_busy_disk_gets_the_fewest_jobs_that_keep_it_busy);
    ADD_TEST(the_plan_follows_shares_and_admits_ignorance);
    return g_test_run();
}
