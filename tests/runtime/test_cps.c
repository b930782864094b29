#include "check.h"
#include "core/published/yu.h"

static const QueueingNode node = {2, 1, 1};

/* Nine runs with a mean of 2.5, of which the last took 3. */
static RunSeries nine_runs(void)
{
    RunSeries series = {0};
    const double runs[] = {2.5, 2.5, 2.5, 2.5, 2.5, 2.5, 2, 2.5, 3};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        run_series_add(&series, runs[i]);
    return series;
}

static void the_worked_example_comes_out(void)
{
    RunSeries series = nine_runs();
    Assurance last = cps_predict(&series, true, STRATEGIES_ALL, &node, 1).of[STRATEGY_LAST];
    g_assert_cmpfloat_with_epsilon(last.reliability, 0.869459, 1e-6);
    g_assert_cmpfloat_with_epsilon(exp(last.log_alpha), 0.548506, 1e-6);
    g_assert_cmpfloat_with_epsilon(exp(last.log_paa), 0.476903, 1e-6);
}

static void classes_and_switches_choose_the_strategies(void)
{
    RunSeries series = nine_runs();
    g_assert_cmpint(cps_predict(&series, true, STRATEGIES_ALL, &node, 1).best, ==, STRATEGY_MEDIAN);
    g_assert_cmpint(cps_predict(&series, false, 1U << STRATEGY_WEIGHTED, &node, 1).best, ==,
                    STRATEGY_WEIGHTED);
    g_assert_cmpint(cps_predict(&series, false, STRATEGIES_LOCAL, &node, 1).best, ==, STRATEGIES);
}

static void the_best_replica_counts_and_a_swamped_node_does_not(void)
{
    RunSeries series = nine_runs();
    const QueueingNode nodes[] = {{2, 3, 1}, node};
    g_assert_cmpfloat(
        cps_predict(&series, true, STRATEGIES_ALL, nodes, 1).of[STRATEGY_LAST].reliability, ==, 0);
    g_assert_cmpfloat_with_epsilon(
        cps_predict(&series, true, STRATEGIES_ALL, nodes, 2).of[STRATEGY_LAST].reliability,
        0.869459, 1e-6);
}

static void thousands_of_servers_do_not_overflow(void)
{
    assert_between(cps_reliability(&(QueueingNode){5000, 4, 1000}, 3000), 0.999, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_worked_example_comes_out);
    ADD_TEST(classes_and_switches_choose_the_strategies);
    ADD_TEST(the_best_replica_counts_and_a_swamped_node_does_not);
    ADD_TEST(thousands_of_servers_do_not_overflow);
    return g_test_run();
}
