#include "check.h"
#include "core/risk/bursts.h"
#include "core/risk/risk_controller.h"
#include "core/sched/gate.h"
#include "core/sched/tally.h"

static Forecast always(Mixture use)
{
    return (Forecast){.cores = {use, use, use, use}};
}

static size_t how_many_fit(Mixture use, double capacity, double burst_headroom)
{
    g_auto(Tally) tally = {0};
    tally_reset(&tally, capacity, burst_headroom);
    Forecast forecast = always(use);
    size_t count = 0;
    for (; tally_risk(&tally, forecast.cores, 1) <= 0.01; count++)
        tally_add(&tally, forecast.cores);
    return count;
}

static void only_tasks_that_can_burst_need_cores_kept_free(void)
{
    Mixture steady = {.quota = 1, .mu = 0.7, .alpha = 50};
    Mixture bursty = {.quota = 8, .p_full = 0.001, .mu = 0.01, .alpha = 1000};
    g_assert_cmpfloat(bursts_deviation(&steady), ==, 0);
    g_assert_cmpuint(how_many_fit(steady, 32, 4), ==, how_many_fit(steady, 32, 0));
    g_assert_cmpuint(how_many_fit(bursty, 32, 0), >, 150);
    assert_between(how_many_fit(bursty, 32, 4), 15, 35);
}

static void tasks_whose_quotas_fit_always_do(void)
{
    Mixture bursty = {.quota = 8, .p_full = 0.2, .mu = 0.01, .alpha = 1000};
    g_assert_cmpuint(how_many_fit(bursty, 32, 50), ==, 4);
}

static double overload_rate(double overconfidence)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    RiskController calibration = {0};
    int overloads = 0;
    for (int step = 0; step < 50000; step++) {
        double luck = g_rand_double(random), risk = risk_controller_risk(&calibration, 0.01);
        bool overloaded = luck < overconfidence * risk;
        risk_controller_observe(&calibration, overloaded, luck / overconfidence * 0.01 / risk,
                                0.01);
        overloads += overloaded;
    }
    return overloads / 50000.0;
}

static void risk_controller_keeps_the_risk_of_an_overconfident_forecast(void)
{
    assert_between(overload_rate(7), 0.005, 0.01);
    assert_between(overload_rate(1), 0.005, 0.01);
}

static void calm_steps_free_the_cores_and_near_misses_take_them_back(void)
{
    RiskController calibration = {0};
    for (int step = 0; step < 10000; step++)
        risk_controller_observe(&calibration, false, 0.5, 0.01);
    g_assert_cmpfloat(risk_controller_burst_headroom(&calibration, 0.01), ==, 0);
    g_assert_cmpfloat(risk_controller_risk(&calibration, 0.01), ==, 0.01);
    for (int step = 0; step < 200; step++)
        risk_controller_observe(&calibration, false, 0.02, 0.01);
    g_assert_cmpfloat(risk_controller_burst_headroom(&calibration, 0.01), >, 4);
    g_assert_cmpfloat(risk_controller_risk(&calibration, 0.01), <, 0.007);
}

static size_t how_many_start(bool are_alike)
{
    Cohorts cohorts = {0};
    cohorts_reset(&cohorts, &(RiseForecast){0}, 0.01);
    Forecast forecast = always((Mixture){.quota = 4, .p_zero = 0.75, .p_full = 0.25, .alpha = 1});
    size_t count = 0;
    for (UsageWindow track = {.name = 1, .request = 4};
         cohorts_fit(&cohorts, &track, forecast.cores, 32); count++) {
        cohorts_add(&cohorts, &track, forecast.cores);
        track.name += !are_alike;
    }
    cohorts_clear(&cohorts);
    return count;
}

static void like_newcomers_count_as_high_together(void)
{
    g_assert_cmpuint(how_many_start(true), ==, 8);
    g_assert_cmpuint(how_many_start(false), ==, 29);
}

/* Whether a task may join eight that have idled so far, on cores for eight requests and a half. */
static bool joins_the_idle(double correlation, bool started_together)
{
    g_auto(Gate) gate = {.rises.correlation = correlation};
    for (size_t i = 0; i < RISE_AGE_CLASSES; i++)
        gate.rises.share[i] = 0.5;
    gate_open(&gate, 34, 0.01);
    Forecast idle = always(mixture_constant(0.1));
    for (size_t i = 0; i < 8; i++)
        gate_add(&gate, &(UsageWindow){.age = started_together ? 100 : 100 + i, .request = 4},
                 idle.cores);
    return gate_check(&gate, &(UsageWindow){.request = 4}, idle.cores) == BAR_NONE;
}

static void idle_tasks_hold_room_to_rise_where_they_have_company(void)
{
    g_assert_true(joins_the_idle(0, false));
    g_assert_false(joins_the_idle(0, true));
    g_assert_false(joins_the_idle(0.5, false));
}

static Bar second_task_on_8_cores(double quota)
{
    g_auto(Gate) gate = {0};
    gate_open(&gate, 8, 0.01);
    Forecast busy = always((Mixture){.quota = quota, .p_full = 0.9, .alpha = 1, .p_over = 0.05});
    gate_add(&gate, &(UsageWindow){.request = 4}, busy.cores);
    return gate_check(&gate, &(UsageWindow){.request = 4}, busy.cores);
}

static void requests_that_fit_start_unless_tasks_are_known_to_pass_them(void)
{
    g_assert_cmpint(second_task_on_8_cores(4), ==, BAR_NONE);
    g_assert_cmpint(second_task_on_8_cores(5), !=, BAR_NONE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(only_tasks_that_can_burst_need_cores_kept_free);
    ADD_TEST(tasks_whose_quotas_fit_always_do);
    ADD_TEST(risk_controller_keeps_the_risk_of_an_overconfident_forecast);
    ADD_TEST(calm_steps_free_the_cores_and_near_misses_take_them_back);
    ADD_TEST(like_newcomers_count_as_high_together);
    ADD_TEST(idle_tasks_hold_room_to_rise_where_they_have_company);
    ADD_TEST(requests_that_fit_start_unless_tasks_are_known_to_pass_them);
    return g_test_run();
}
