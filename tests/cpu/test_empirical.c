#include "check.h"
#include "core/cpu/demand.h"
#include "core/cpu/empirical.h"

static Forecast forecast_of(const Run *runs, size_t count, const Run *own, double step)
{
    SimilarRuns similar_runs[MATCH_LEVELS];
    set_similar_runs(similar_runs, MATCH_SHAPE, runs, count);
    UsageWindow window = {.request = 3};
    if (own)
        usage_window_add(&window, run_cores(own), 3, NULL);
    return empirical_forecast(&window,
                              &(UsageEvidence){own ? own : &(Run){0}, similar_runs, .step = step});
}

static double mean_at(Forecast forecast, size_t horizon)
{
    return mixture_mean(&forecast.cores[horizon]);
}

static void an_unknown_job_counts_as_its_request_until_measured(void)
{
    Run young = steady_run(0.05, 0), older = steady_run(2, 0.25);
    g_assert_cmpfloat(mean_at(forecast_of(NULL, 0, NULL, 1), 0), ==, 3);
    g_assert_cmpfloat(mean_at(forecast_of(NULL, 0, &young, 1), 0), ==, 3);
    assert_between(mean_at(forecast_of(NULL, 0, &older, 1), 3), 0.23, 0.27);
}

static void like_jobs_teach_at_any_time_scale(void)
{
    const double lengths[] = {0.002, 3, 3 * 86400};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        Run like = steady_run(lengths[i], 0.5);
        Forecast forecast = forecast_of(&like, 1, NULL, forecast_step(lengths[i]));
        g_assert_cmpint(forecast.basis, ==, BASIS_LIKE_JOBS);
        assert_between(mean_at(forecast, 0), 0.47, 0.53);
    }
}

static void a_running_like_job_teaches_too(void)
{
    Run like = steady_run(1, 2);
    like.outcome = RUN_GOING;
    assert_between(mean_at(forecast_of(&like, 1, NULL, 1), 2), 1.95, 2.05);
}

static void an_idle_prelude_does_not_hide_the_work_after_it(void)
{
    Run like = steady_run(20, 0);
    profile_add(&like.profile, 60, 2);
    Forecast forecast = forecast_of(&like, 1, NULL, 1);
    g_assert_cmpfloat(mean_at(forecast, 0), <, 0.05);
    g_assert_cmpfloat(mean_at(forecast, FORECAST_HORIZONS - 1), >, 1.4);
    assert_between(forecast.peak, 1.95, 2.05);
}

static void a_job_that_departs_from_its_like_is_believed(void)
{
    Run like = steady_run(10, 0.1), own = steady_run(2, 2);
    assert_between(mean_at(forecast_of(&like, 1, &own, 1), 0), 1.9, 2.1);
}

static void demand_is_the_same_under_any_load(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < 1000; i++) {
        double duty = g_rand_double_range(random, 0.01, 1),
               wait = g_rand_double_range(random, 0, 9);
        g_assert_cmpfloat_with_epsilon(demand_of_thread(duty, wait, 1 + wait), duty, 1e-9);
        g_assert_cmpfloat_with_epsilon(demand_of_passing(1, wait, 1 + wait), 1, 1e-9);
    }
}

static void a_glimpse_of_queueing_counts_for_little_and_a_crowd_at_once(void)
{
    Queueing queueing = {0};
    g_assert_cmpfloat(queueing_ratio(&queueing), ==, 0);
    for (int i = 0; i < 20; i++)
        queueing_add(&queueing, 0.06, 0.03, 0.5);
    queueing_add(&queueing, 0.01, 0.05, 0.5);
    assert_between(queueing_ratio(&queueing), 0.5, 0.8);
    for (int i = 0; i < 20; i++) {
        queueing_add(&queueing, 1, 4, 0.5);
        assert_between(queueing_ratio(&queueing), 3, 4.01);
    }
    for (int i = 0; i < 20; i++)
        queueing_add(&queueing, 0.06, 0, 0.5);
    assert_between(queueing_ratio(&queueing), 0, 0.2);
}

static void stated_cores_beat_other_runs_with_other_numbers(void)
{
    Run like = steady_run(5, 1);
    SimilarRuns similar_runs[MATCH_LEVELS];
    set_similar_runs(similar_runs, MATCH_SHAPE, &like, 1);
    UsageWindow window = {.request = 8};
    UsageEvidence evidence = {&(Run){.batch = 2, .signature = like.signature}, similar_runs,
                              .step = 1, .is_stated = true};
    g_assert_cmpfloat(mean_at(empirical_forecast(&window, &evidence), 0), ==, 8);
    like.batch = 2;
    g_assert_cmpfloat(mean_at(empirical_forecast(&window, &evidence), 0), ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(an_unknown_job_counts_as_its_request_until_measured);
    ADD_TEST(like_jobs_teach_at_any_time_scale);
    ADD_TEST(a_running_like_job_teaches_too);
    ADD_TEST(an_idle_prelude_does_not_hide_the_work_after_it);
    ADD_TEST(a_job_that_departs_from_its_like_is_believed);
    ADD_TEST(demand_is_the_same_under_any_load);
    ADD_TEST(a_glimpse_of_queueing_counts_for_little_and_a_crowd_at_once);
    ADD_TEST(stated_cores_beat_other_runs_with_other_numbers);
    return g_test_run();
}
