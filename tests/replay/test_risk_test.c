#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

#include "check.h"
#include "drivers/replay/risk_test.h"

#define SERIES 600

/* Runs of length steps that begin every period steps, on each machine at once. */
static Overloads periodic(size_t steps, size_t period, size_t length, size_t machines)
{
    g_autoptr(RunCounter) counter = run_counter_new(machines, 0.01);
    for (size_t step = 0; step < steps; step++)
        for (size_t machine = 0; machine < machines && step % period < length; machine++)
            run_counter_add(counter, machine, step);
    return run_counter_totals(counter, (double)(steps * machines));
}

static const char *outcome(Overloads overloads)
{
    return risk_outcome_name(risk_test(0.01, overloads, RISK_TEST_USUAL_RUN).outcome);
}

static void the_evidence_is_runs_and_not_steps(void)
{
    g_assert_cmpstr(outcome(periodic(6000, 60, 1, 1)), ==, "broken");
    g_assert_cmpstr(outcome(periodic(6000, 6000, 100, 1)), ==, "too short");
    g_assert_cmpstr(outcome(periodic(6000, 600, 8, 1)), ==, "close");
    g_assert_cmpstr(outcome(periodic(6000, 600, 5, 1)), ==, "kept");
    g_assert_cmpstr(outcome(periodic(1000, 1000, 0, 1)), ==, "too short");
    g_assert_cmpstr(outcome(periodic(0, 1, 0, 1)), ==, "too short");
}

static void overload_that_never_ends_or_recurs_hourly_is_broken(void)
{
    g_assert_cmpstr(outcome(periodic(50, 1, 1, 1)), ==, "broken");
    g_assert_cmpstr(outcome(periodic(300, 12, 1, 1)), ==, "broken");
}

static void machines_that_overload_together_are_no_more_evidence(void)
{
    Overloads overloads = periodic(6000, 600, 8, 50);
    g_assert_cmpfloat(overloads.runs, ==, 10);
    g_assert_cmpstr(outcome(overloads), ==, "close");
}

static void the_needed_data_gives_a_verdict_and_much_less_does_not(void)
{
    const size_t lengths[] = {0, 2, 8, 9};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        double needed =
            risk_test(0.01, periodic(1200, 600, lengths[i], 1), RISK_TEST_USUAL_RUN).needed_trials;
        g_assert_cmpstr(outcome(periodic((size_t)needed, 600, lengths[i], 1)), ==,
                        lengths[i] > 6 ? "broken" : "kept");
        Overloads less = periodic((size_t)(needed / 1200) * 600, 600, lengths[i], 1);
        g_assert_false(isnan(risk_test(0.01, less, RISK_TEST_USUAL_RUN).needed_trials));
    }
}

typedef struct {
    double risk;
    double truth;       /* the real chance of overload in a step */
    double correlation; /* of the load from one step to the next */
    size_t steps;
} Case;

/* The share of autoregressive series that get this verdict. */
static double share_judged(Case given, RiskOutcome wanted)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_taus2);
    gsl_rng_set(random, SEED);
    double capacity = gsl_cdf_ugaussian_Qinv(given.truth), count = 0;
    double noise = sqrt(1 - given.correlation * given.correlation);
    for (int series = 0; series < SERIES; series++) {
        g_autoptr(RunCounter) counter = run_counter_new(1, given.risk);
        double load = gsl_ran_gaussian_ziggurat(random, 1);
        for (size_t step = 0; step < given.steps; step++) {
            load = given.correlation * load + gsl_ran_gaussian_ziggurat(random, noise);
            if (load > capacity)
                run_counter_add(counter, 0, step);
        }
        Overloads overloads = run_counter_totals(counter, (double)given.steps);
        count += risk_test(given.risk, overloads, RISK_TEST_USUAL_RUN).outcome == wanted;
    }
    gsl_rng_free(random);
    g_test_message("risk %g, truth %g, correlation %g, %zu steps: %s in %.3f", given.risk,
                   given.truth, given.correlation, given.steps, risk_outcome_name(wanted),
                   count / SERIES);
    return count / SERIES;
}

static void a_true_risk_is_called_broken_in_under_5_percent(void)
{
    const double correlations[] = {0, 0.9, 0.99}, risks[] = {0.1, 0.01, 0.001};
    for (size_t i = 0; i < G_N_ELEMENTS(correlations); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(risks); j++)
            for (size_t steps = 500; steps <= 5000; steps *= 10)
                g_assert_cmpfloat(
                    share_judged((Case){risks[j], risks[j], correlations[i], steps}, RISK_BROKEN),
                    <, 0.05);
}

/* At a correlation of 0.95, a run has about ten overloaded steps. */
static void three_times_the_risk_is_called_kept_in_under_5_percent(void)
{
    const double correlations[] = {0, 0.9, 0.95};
    for (size_t i = 0; i < G_N_ELEMENTS(correlations); i++)
        for (size_t steps = 750; steps <= 6000; steps *= 2)
            g_assert_cmpfloat(share_judged((Case){0.01, 0.03, correlations[i], steps}, RISK_KEPT),
                              <, 0.05);
}

static void enough_data_gives_the_right_verdict(void)
{
    g_assert_cmpfloat(share_judged((Case){0.01, 0.03, 0.9, 6000}, RISK_BROKEN), >, 0.9);
    g_assert_cmpfloat(share_judged((Case){0.01, 0.003, 0.9, 6000}, RISK_KEPT), >, 0.9);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_evidence_is_runs_and_not_steps);
    ADD_TEST(overload_that_never_ends_or_recurs_hourly_is_broken);
    ADD_TEST(machines_that_overload_together_are_no_more_evidence);
    ADD_TEST(the_needed_data_gives_a_verdict_and_much_less_does_not);
    ADD_TEST(a_true_risk_is_called_broken_in_under_5_percent);
    ADD_TEST(three_times_the_risk_is_called_kept_in_under_5_percent);
    ADD_TEST(enough_data_gives_the_right_verdict);
    return g_test_run();
}
