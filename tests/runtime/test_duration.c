#include "check.h"
#include "runtime/duration.h"

static double draw_seconds(GRand *random)
{
    double sum = 0;
    for (int i = 0; i < 12; i++)
        sum += g_rand_double(random);
    return 100 * exp(0.5 * (sum - 6));
}

static void the_range_holds_about_nine_runs_in_ten(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    int held = 0;
    for (int round = 0; round < 2000; round++) {
        Run runs[10];
        for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
            runs[i] = steady_run(draw_seconds(random), 1);
        Kin kin[LIKE_LEVELS];
        set_kin(kin, LIKE_SHAPE, runs, G_N_ELEMENTS(runs));
        Duration duration = duration_predict(kin);
        double next = draw_seconds(random);
        held +=
            next > duration_left(&duration, 0, 0.05) && next < duration_left(&duration, 0, 0.95);
    }
    assert_between(held, 1700, 1900);
}

static void a_cut_run_says_nothing(void)
{
    Run run = steady_run(5, 1);
    run.outcome = RUN_CUT;
    Kin kin[LIKE_LEVELS];
    set_kin(kin, LIKE_EXACT, &run, 1);
    Duration duration = duration_predict(kin);
    g_assert_true(isnan(duration_left(&duration, 0, 0.5)));
}

static void an_overdue_job_is_never_taken_as_ended(void)
{
    Duration duration = {.median = 10, .spread = 0.1};
    assert_between(duration_left(&duration, 4, 0.5), 5.9, 6.1);
    for (int elapsed = 1; elapsed < 100000; elapsed *= 3)
        g_assert_cmpfloat(duration_left(&duration, elapsed, 0.5), >, 0.05 * elapsed);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_range_holds_about_nine_runs_in_ten);
    ADD_TEST(a_cut_run_says_nothing);
    ADD_TEST(an_overdue_job_is_never_taken_as_ended);
    return g_test_run();
}
