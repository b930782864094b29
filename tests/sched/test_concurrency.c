#include "check.h"
#include "core/sched/concurrency.h"
#include "core/sched/plan.h"

typedef struct {
    double servers; /* jobs that the service works on at once */
    double clients; /* beyond which it refuses; 0 for none */
    double failure_rate;
} Service;

static SlowdownStats history;
static int failures;

/* Runs rounds of jobs against a service. Returns the last crowd. */
static double settle(ConcurrencyLimit crowd, Service service, int rounds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    history = (SlowdownStats){0};
    failures = 0;
    crowd.history = &history;
    crowd.ramp = &history.ramp;
    crowd.widened_seconds = INFINITY;
    for (int round = 0; round < rounds; round++) {
        crowd.like_running = crowd.disk_jobs = 0;
        while (crowd.like_running < 256 && !concurrency_check(&crowd).hold) {
            if (service.clients > 0 && crowd.like_running >= service.clients)
                failures +=
                    ramp_learn(&history.ramp, (RampSample){crowd.slots, crowd.like_running + 1,
                                                           .has_failed = true});
            else
                crowd.disk_jobs = ++crowd.like_running;
        }
        double jobs = crowd.like_running;
        for (int job = 0; job < (int)jobs; job++) {
            double seconds =
                fmax(1, jobs / service.servers) * g_rand_double_range(random, 0.97, 1.03);
            slowdown_stats_learn(&history, jobs, seconds);
            ramp_learn(&history.ramp,
                       (RampSample){crowd.slots, jobs, jobs, seconds, seconds, seconds / jobs,
                                    seconds,
                                    .has_failed = g_rand_double(random) < service.failure_rate});
        }
    }
    return crowd.like_running;
}

static const ConcurrencyLimit two_cores = {.slots = 2};

static void jobs_that_only_wait_grow_from_one_a_core(void)
{
    g_assert_cmpfloat(settle(two_cores, (Service){.servers = INFINITY}, 1), ==, 2);
    g_assert_cmpfloat(settle(two_cores, (Service){.servers = INFINITY}, 2), ==, 3);
    g_assert_cmpfloat(settle(two_cores, (Service){.servers = INFINITY}, 9), ==, 256);
}

static void a_saturated_service_gets_no_more(void)
{
    g_assert_cmpfloat(settle(two_cores, (Service){.servers = 1}, 12), ==, 2);
    g_assert_cmpfloat(settle(two_cores, (Service){.servers = 2}, 12), ==, 2);
    assert_between(settle(two_cores, (Service){.servers = 16}, 12), 15, 17);
}

/* Two start together, and each holds a lock for a second. */
static void jobs_that_take_turns_are_not_even_tried_in_a_wider_crowd(void)
{
    Ramp ramp = {0};
    for (int job = 0; job < 200; job++) {
        double gap = job % 2 ? 1.1 : 1;
        ramp_learn(&ramp,
                   (RampSample){2, 2, 2, job ? 2.1 : 1, gap, gap, 2 * gap, .is_first = !job});
        g_assert_cmpfloat(ramp_limit(&ramp, 2), ==, 2);
    }
}

static void a_refusal_sets_a_ceiling_that_is_tested_again_only_rarely(void)
{
    const Service service = {.servers = INFINITY, .clients = 8};
    g_assert_cmpfloat(settle(two_cores, service, 150), ==, 6);
    g_assert_cmpint(failures, ==, 1);
    settle(two_cores, service, 200);
    g_assert_cmpint(failures, ==, 2);
}

static void jobs_that_also_fail_at_one_a_core_are_not_held_there_by_that(void)
{
    g_assert_cmpfloat(settle(two_cores, (Service){.servers = INFINITY, .failure_rate = 0.1}, 60), >,
                      16);
}

static void a_busy_disk_gets_the_fewest_jobs_that_keep_it_busy(void)
{
    ConcurrencyLimit crowd = {
        .slots = 16, .waiting = 1000, .waits_for_disk = true, .io_pressure = 0.6};
    g_assert_cmpfloat(settle(crowd, (Service){.servers = 4}, 12), ==, 4);
    g_assert_cmpfloat(settle(crowd, (Service){.servers = 1}, 12), ==, 2);
    g_assert_cmpfloat(settle(crowd, (Service){.servers = 64}, 12), ==, 16);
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
    ADD_TEST(jobs_that_take_turns_are_not_even_tried_in_a_wider_crowd);
    ADD_TEST(a_refusal_sets_a_ceiling_that_is_tested_again_only_rarely);
    ADD_TEST(jobs_that_also_fail_at_one_a_core_are_not_held_there_by_that);
    ADD_TEST(a_busy_disk_gets_the_fewest_jobs_that_keep_it_busy);
    ADD_TEST(the_plan_follows_shares_and_admits_ignorance);
    return g_test_run();
}
