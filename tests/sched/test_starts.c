#include "check.h"
#include "core/sched/starts.h"

static QueuedJob job_of(double cpus, double limit, double elapsed)
{
    return (QueuedJob){
        .cpus = cpus, .limit = limit, .planned = limit, .elapsed = elapsed, .is_asked = true};
}

static void by_the_limits_it_is_easy_backfilling(void)
{
    QueuedJob jobs[] = {job_of(3, 100, 40), job_of(4, 50, NAN), job_of(1, 500, NAN),
                        job_of(1, 60, NAN), job_of(5, 10, NAN)};
    starts_by_limits(jobs, G_N_ELEMENTS(jobs), 4);
    g_assert_cmpfloat(jobs[1].start.middle, ==, 60);
    g_assert_cmpfloat(jobs[2].start.middle, ==, 110);
    g_assert_cmpfloat(jobs[3].start.middle, ==, 0);
    g_assert_true(isnan(jobs[4].start.middle));
    jobs[2].rank = -1;
    starts_by_limits(jobs, G_N_ELEMENTS(jobs), 4);
    g_assert_cmpfloat(jobs[1].start.middle, ==, 500);
}

static void a_follower_waits_though_there_is_room(void)
{
    QueuedJob jobs[] = {job_of(1, 100, 0), job_of(1, 100, NAN), job_of(1, 100, NAN)};
    jobs[0].follower = 2;
    jobs[1].follower = 3;
    starts_by_limits(jobs, G_N_ELEMENTS(jobs), 8);
    g_assert_cmpfloat(jobs[2].start.middle, ==, 200);
}

static void a_start_follows_the_run_times_and_not_the_limits(void)
{
    Duration duration = duration_around(100, 0.1, 5);
    QueuedJob jobs[] = {job_of(1, 9000, 50), job_of(1, 9000, NAN), job_of(1, 9000, NAN)};
    jobs[0].duration = jobs[1].duration = jobs[2].duration = &duration;
    starts_predict(jobs, G_N_ELEMENTS(jobs), 1);
    g_assert_cmpfloat_with_epsilon(jobs[2].start.middle, 150, 5);
    g_assert_cmpfloat(jobs[2].start.low, <, 130);
    g_assert_cmpfloat(jobs[2].start.high, >, 170);
    g_assert_cmpfloat(jobs[2].start.high, <, 1000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(by_the_limits_it_is_easy_backfilling);
    ADD_TEST(a_follower_waits_though_there_is_room);
    ADD_TEST(a_start_follows_the_run_times_and_not_the_limits);
    return g_test_run();
}
