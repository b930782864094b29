#include "core/risk/bursts.h"
#include "sched/driver.h"

static size_t how_many_fit(Mixture use, double cores, double burst_headroom)
{
    g_autoptr(Driver) driver = driver_new(cores, 0, (SchedulerParams){0});
    g_auto(DemandSum) sum = {0};
    for (size_t count = 0;; count++) {
        Task *task = driver_task(driver, use);
        scheduler_estimate(driver->scheduler, 0, task);
        if (demand_sum_above(&sum, task, 0, (Threshold){cores, cores, burst_headroom}) > 0.01)
            return count;
        demand_sum_add(&sum, task);
    }
}

static void a_sum_that_is_updated_agrees_with_one_that_is_made_anew(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(Driver) driver = driver_new(64, 0, (SchedulerParams){0});
    g_auto(DemandSum) sum = {0};
    Task *candidate = driver_steady(driver, 1, 1);
    scheduler_estimate(driver->scheduler, 0, candidate);
    for (int round = 0; round < 1000; round++) {
        if (sum.own < 100 || g_rand_boolean(random)) {
            Task *task = driver_task(driver, (Mixture){1, .mu = g_rand_double(random), .alpha = 8});
            task->usage.window.name = g_rand_int_range(random, 0, 100);
            scheduler_estimate(driver->scheduler, 0, task);
            demand_sum_add(&sum, task);
        } else {
            demand_sum_remove(&sum, sum.tasks->pdata[g_rand_int_range(random, 0, sum.own)]);
        }
        g_auto(DemandSum) anew = {0};
        for (guint i = 0; i < sum.tasks->len; i++)
            demand_sum_add(&anew, sum.tasks->pdata[i]);
        g_assert_cmpfloat_with_epsilon(demand_sum_cohorts(&sum, candidate),
                                       demand_sum_cohorts(&anew, candidate), 1e-9);
        Threshold threshold = {96, sum.mean + 1 + 2.3 * sqrt(sum.variance), 0};
        double truth = demand_sum_above(&anew, candidate, 0, threshold);
        /* Tasks that have ended only ever add to the risk, and not by much. */
        assert_between(demand_sum_above(&sum, candidate, 0, threshold), 0.97 * truth, 1.7 * truth);
    }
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
        risk_controller_observe(&calibration, overloaded, luck / overconfidence * 0.01 / risk, 0.01,
                                1);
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
        risk_controller_observe(&calibration, false, 0.5, 0.01, 1);
    g_assert_cmpfloat(risk_controller_burst_headroom(&calibration, 0.01), ==, 0);
    g_assert_cmpfloat(risk_controller_risk(&calibration, 0.01), ==, 0.01);
    for (int step = 0; step < 200; step++)
        risk_controller_observe(&calibration, false, 0.02, 0.01, 1);
    g_assert_cmpfloat(risk_controller_burst_headroom(&calibration, 0.01), >, 4);
    g_assert_cmpfloat(risk_controller_risk(&calibration, 0.01), <, 0.007);
}

static size_t how_many_start(bool are_alike)
{
    g_autoptr(Driver) driver = driver_new(34, 0, (SchedulerParams){0});
    Task *task =
        driver_task(driver, (Mixture){.quota = 4, .p_zero = 0.75, .p_full = 0.25, .alpha = 1});
    driver->controller.debt = -30;
    return driver_fill(driver, task, are_alike, are_alike ? HOLD_COHORT : HOLD_CPU);
}

static void like_newcomers_count_as_high_together(void)
{
    g_assert_cmpuint(how_many_start(true), ==, 8);
    /* P(9 or more of n are on) passes 1% at 17. */
    g_assert_cmpuint(how_many_start(false), ==, 16);
}

/* Whether a task may join eight that have idled so far, on cores for eight requests and a half. */
static bool joins_the_idle(double correlation, bool started_together)
{
    g_autoptr(Driver) driver = driver_new(34, 0, (SchedulerParams){0});
    for (size_t i = 0;; i++) {
        Task *task = driver_steady(driver, 0.1, 1);
        task->usage.window = (UsageWindow){.age = i == 8             ? 0
                                                  : started_together ? 100
                                                                     : 100 + i,
                                           .request = 4};
        task->forecast.peak = 4;
        task->forecast.correlation = correlation;
        if (i == 8)
            return driver_check(driver, task) == HOLD_NONE;
        driver_start(driver, task);
    }
}

static void idle_tasks_hold_room_to_rise_where_they_have_company(void)
{
    g_assert_true(joins_the_idle(0, false));
    g_assert_false(joins_the_idle(0, true));
    g_assert_false(joins_the_idle(0.5, false));
}

static Hold second_task_on_8_cores(double quota)
{
    g_autoptr(Driver) driver = driver_new(8, 0, (SchedulerParams){0});
    Mixture busy = {.quota = quota, .p_full = 0.9, .alpha = 1, .p_over = 0.05};
    Task *first = driver_task(driver, busy), *second = driver_task(driver, busy);
    first->usage.window.request = second->usage.window.request = 4;
    driver_start(driver, first);
    return driver_check(driver, second);
}

static void requests_that_fit_start_unless_tasks_are_known_to_pass_them(void)
{
    g_assert_cmpint(second_task_on_8_cores(4), ==, HOLD_NONE);
    g_assert_cmpint(second_task_on_8_cores(5), !=, HOLD_NONE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_sum_that_is_updated_agrees_with_one_that_is_made_anew);
    ADD_TEST(only_tasks_that_can_burst_need_cores_kept_free);
    ADD_TEST(tasks_whose_quotas_fit_always_do);
    ADD_TEST(risk_controller_keeps_the_risk_of_an_overconfident_forecast);
    ADD_TEST(calm_steps_free_the_cores_and_near_misses_take_them_back);
    ADD_TEST(like_newcomers_count_as_high_together);
    ADD_TEST(idle_tasks_hold_room_to_rise_where_they_have_company);
    ADD_TEST(requests_that_fit_start_unless_tasks_are_known_to_pass_them);
    return g_test_run();
}
