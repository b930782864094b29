#include "check.h"
#include "core/cpu/rise.h"

#define REQUEST 8.0

/* A task that uses one core until its prelude is over, and then its request. */
static UsageWindow run(RiseTable *table, size_t prelude, size_t steps)
{
    UsageWindow window = {.request = REQUEST};
    while (window.age < steps) {
        double cores = window.age < prelude ? 1 : REQUEST;
        rise_observe(table, &window, cores);
        usage_window_add(&window, cores, REQUEST, NULL);
    }
    return window;
}

static double bound_when_idle_for(const RiseTable *table, size_t steps, double risk)
{
    UsageWindow window = run(&(RiseTable){0}, SIZE_MAX, steps);
    RiseForecast forecast = rise_forecast(table);
    return rise_bound(&forecast, &window, risk);
}

static void there_are_two_age_classes_for_each_doubling(void)
{
    const size_t firsts[] = {0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48};
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(firsts); i++)
        for (size_t age = firsts[i]; age < firsts[i + 1]; age++)
            g_assert_cmpuint(usage_window_age_class(age), ==, i);
}

static void an_idle_task_counts_at_its_request_until_others_have_ended_idle(void)
{
    RiseTable table = {0};
    UsageWindow window;
    for (int task = 0; task < 1000; task++)
        window = run(&table, SIZE_MAX, 100);
    g_assert_cmpfloat(bound_when_idle_for(&table, 10, 0.01), ==, REQUEST);
    for (int task = 0; task < 1000; task++)
        rise_end(&table, &window);
    assert_between(bound_when_idle_for(&table, 10, 0.01), 1, 2);
    g_assert_cmpfloat(bound_when_idle_for(&table, 200, 0.01), ==, REQUEST);
}

static void the_length_of_a_prelude_is_learned_at_any_scale(void)
{
    for (size_t prelude = 5; prelude < 500; prelude *= 3) {
        RiseTable table = {0};
        for (int task = 0; task < 1000; task++) {
            UsageWindow window = run(&table, task % 2 ? prelude : SIZE_MAX, 4 * prelude);
            rise_end(&table, &window);
        }
        g_assert_cmpfloat(bound_when_idle_for(&table, 1, 0.01), ==, REQUEST);
        g_assert_cmpfloat(bound_when_idle_for(&table, prelude, 0.01), ==, REQUEST);
        double after = bound_when_idle_for(&table, 2 * prelude, 0.01);
        assert_between(after, 1, 1.5);
        g_assert_cmpfloat(bound_when_idle_for(&table, 2 * prelude, 0.001), >, after);
        /* At half the speed, it is still in its prelude. */
        UsageWindow slow = run(&(RiseTable){0}, SIZE_MAX, 2 * prelude);
        slow.lag = 0.5;
        RiseForecast forecast = rise_forecast(&table);
        g_assert_cmpfloat(rise_bound(&forecast, &slow, 0.01), ==, REQUEST);
    }
}

static void an_age_that_none_has_reached_is_trusted_once_a_wave_rose_younger(void)
{
    for (size_t prelude = 5; prelude < 500; prelude *= 3) {
        RiseTable table = {0};
        for (int task = 0; task < 100; task++) {
            run(&table, 0, 2 * prelude);
            run(&table, SIZE_MAX, 2 * prelude);
        }
        run(&table, prelude, 2 * prelude);
        g_assert_cmpfloat(bound_when_idle_for(&table, 8 * prelude, 0.001), >, 2);
        for (int task = 0; task < 100; task++)
            run(&table, prelude, 2 * prelude);
        g_assert_cmpfloat(bound_when_idle_for(&table, prelude, 0.01), ==, REQUEST);
        assert_between(bound_when_idle_for(&table, 8 * prelude, 0.01), 1, 1.5);
    }
}

static void the_tail_is_heavy_only_where_runs_of_tasks_have_risen(void)
{
    RiseTable idle = {0}, in_runs = {0}, mixed = {0};
    for (size_t task = 0; task < 1000; task++) {
        run(&idle, SIZE_MAX, 10);
        run(&in_runs, task < 500 ? 5 : 0, 10);
        run(&mixed, task % 2 ? 5 : 0, 10);
    }
    g_assert_cmpfloat(rise_forecast(&idle).shape, ==, 0);
    g_assert_cmpfloat(rise_forecast(&mixed).shape, ==, 0);
    assert_between(rise_forecast(&in_runs).shape, 0.45, 0.5);

    const UsageWindow fresh = {.request = 100};
    RiseForecast forecast = {.share = {0.01}};
    g_assert_cmpfloat_with_epsilon(rise_bound(&forecast, &fresh, 0.01), 4.605, 0.001);
    forecast.shape = 0.5;
    g_assert_cmpfloat_with_epsilon(rise_bound(&forecast, &fresh, 0.01), 18, 0.001);
}

static void a_task_counts_at_its_mean_once_a_burst_has_passed(void)
{
    const RiseForecast no_rise = {0};
    UsageWindow window = run(&(RiseTable){0}, 100, 101);
    g_assert_cmpfloat(rise_bound(&no_rise, &window, 0.01), ==, REQUEST);
    while (window.age < 120)
        usage_window_add(&window, 1, REQUEST, NULL);
    g_assert_cmpfloat(usage_window_recent_peak(&window), ==, REQUEST);
    assert_between(rise_bound(&no_rise, &window, 0.01), 1.05, 1.1);
}

static void a_peak_is_forgotten_by_twice_its_age(void)
{
    for (size_t busy = 2; busy < 300; busy++) {
        UsageWindow window = {0};
        while (window.age < 4 * busy) {
            usage_window_add(&window, window.age < busy ? 4 : 1, REQUEST, NULL);
            if (window.age < busy * 4 / 3 || window.age >= 2 * busy)
                g_assert_cmpfloat(usage_window_recent_peak(&window), ==,
                                  window.age < 2 * busy ? 4 : 1);
        }
    }
}

/* Adds tasks of which each repeats the one before it with this probability. */
static double correlation_after(RiseTable *table, GRand *random, double repeats)
{
    double cores = 0;
    for (int task = 0; task < 4000; task++) {
        cores = g_rand_double(random) < repeats ? cores : g_rand_double_range(random, 0, REQUEST);
        rise_observe(table, &(UsageWindow){.request = REQUEST}, cores);
    }
    return rise_forecast(table).correlation;
}

static void the_correlation_follows_the_order_of_tasks(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    RiseTable table = {0};
    g_assert_cmpfloat(rise_forecast(&table).correlation, ==, 1);
    g_assert_cmpfloat(correlation_after(&table, random, 1), ==, 1);
    g_assert_cmpfloat(correlation_after(&table, random, 0), <, 0.08);
    g_assert_cmpfloat_with_epsilon(correlation_after(&table, random, 0.6), 0.6, 0.08);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(there_are_two_age_classes_for_each_doubling);
    ADD_TEST(an_idle_task_counts_at_its_request_until_others_have_ended_idle);
    ADD_TEST(the_length_of_a_prelude_is_learned_at_any_scale);
    ADD_TEST(an_age_that_none_has_reached_is_trusted_once_a_wave_rose_younger);
    ADD_TEST(the_tail_is_heavy_only_where_runs_of_tasks_have_risen);
    ADD_TEST(a_task_counts_at_its_mean_once_a_burst_has_passed);
    ADD_TEST(a_peak_is_forgotten_by_twice_its_age);
    ADD_TEST(the_correlation_follows_the_order_of_tasks);
    return g_test_run();
}
