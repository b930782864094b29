#include "check.h"
#include "core/runtime/commands.h"
#include "core/runtime/learner.h"

static double draw_seconds(GRand *random)
{
    double sum = 0;
    for (int i = 0; i < 12; i++)
        sum += g_rand_double(random);
    return 100 * exp(0.5 * (sum - 6));
}

static double size_in_name(const char *directory G_GNUC_UNUSED, const char *path)
{
    return g_str_has_suffix(path, ".dat") ? 1e6 * g_ascii_strtod(path + 1, NULL) : NAN;
}

static Signature kind_of_file(double megabytes)
{
    g_autofree char *path = g_strdup_printf("f%g.dat", megabytes);
    return signature_of_command(WORDS("xz", path), "/", size_in_name);
}

static void add_run(Timings *like, Timing timing)
{
    for (MatchLevel level = MATCH_SETTINGS; level < MATCH_LEVELS; level++)
        timings_add(&like[level], &timing);
}

static Learner learner;
static CommandEvidence evidence;

static Duration predict(const Signature *signature, const Timings *like)
{
    memcpy(evidence.like, like, sizeof evidence.like);
    return commands_predict(&learner, signature, 1000, &evidence);
}

static void the_range_holds_about_nine_runs_in_ten(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    learner_init(&learner);
    Signature signature = kind_of_file(1);
    int held = 0;
    for (int round = 0; round < 2000; round++) {
        Timings like[MATCH_LEVELS] = {0};
        for (int i = 0; i < 10; i++)
            add_run(like, (Timing){signature, i, draw_seconds(random), false});
        Duration duration = predict(&signature, like);
        Range range = learner_range(&learner, &duration);
        double next = draw_seconds(random);
        held += next > range.low && next < range.high;
        learner_learn(&learner, &evidence.candidates, &duration, next);
    }
    assert_between(held, 1720, 1880);
}

static void a_file_ten_times_larger_takes_ten_times_as_long(void)
{
    learner_init(&learner);
    Timings like[MATCH_LEVELS] = {0};
    for (int size = 1; size <= 4; size++)
        add_run(like, (Timing){kind_of_file(size), size, 2.0 * size, false});
    Signature large = kind_of_file(40);
    Duration duration = predict(&large, like);
    assert_between(duration_best(&duration), 64, 100);
}

static void a_cut_run_says_nothing(void)
{
    learner_init(&learner);
    Signature signature = kind_of_file(1);
    Timings like[MATCH_LEVELS] = {0};
    add_run(like, (Timing){signature, 1, 5, true});
    Duration duration = predict(&signature, like);
    g_assert_true(isnan(duration_left(&duration, 0, 0.5)));
}

static void an_overdue_job_is_never_taken_as_ended(void)
{
    Duration duration = duration_around(10, 0.1, 1);
    assert_between(duration_left(&duration, 4, 0.5), 5.8, 6.2);
    for (int elapsed = 1; elapsed < 100000; elapsed *= 3)
        g_assert_cmpfloat(duration_left(&duration, elapsed, 0.5), >, 0.01 * elapsed);
}

static void quantiles_undo_the_survival_function(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < 500; round++) {
        Duration duration =
            duration_around(draw_seconds(random), g_rand_double_range(random, 0.2, 2), 1);
        double elapsed = round % 2 ? draw_seconds(random) : 0,
               quantile = g_rand_double_range(random, 0.05, 0.95);
        double end = elapsed + duration_left(&duration, elapsed, quantile);
        double alive = elapsed > 0 ? duration_survival(&duration, elapsed) : 1;
        if (alive > 0.05)
            g_assert_cmpfloat_with_epsilon(duration_survival(&duration, end) / alive, 1 - quantile,
                                           0.02);
    }
}

static void the_scorers_gradient_matches_finite_differences(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    learner_init(&learner);
    Timings like[MATCH_LEVELS] = {0};
    for (int i = 1; i <= 20; i++)
        add_run(like, (Timing){kind_of_file(i), i, draw_seconds(random), false});
    Signature signature = kind_of_file(7);
    predict(&signature, like);
    static ScorerWeights weights, gradient, unused;
    for (size_t i = 0; i < SCORER_WEIGHTS; i++)
        weights.all[i] = (float)g_rand_double_range(random, -0.1, 0.1);
    scorer_differentiate(&weights, &evidence.candidates, 80, &gradient);
    double error = 0, size = 0;
    for (size_t i = 0; i < SCORER_WEIGHTS; i++) {
        float kept = weights.all[i];
        weights.all[i] = kept + 0.002F;
        double above = scorer_differentiate(&weights, &evidence.candidates, 80, &unused);
        weights.all[i] = kept - 0.002F;
        double slope =
            (above - scorer_differentiate(&weights, &evidence.candidates, 80, &unused)) / 0.004;
        weights.all[i] = kept;
        error += pow(slope - gradient.all[i], 2);
        size += pow(slope, 2);
    }
    g_assert_cmpfloat(sqrt(error / size), <, 0.05);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_range_holds_about_nine_runs_in_ten);
    ADD_TEST(a_file_ten_times_larger_takes_ten_times_as_long);
    ADD_TEST(a_cut_run_says_nothing);
    ADD_TEST(an_overdue_job_is_never_taken_as_ended);
    ADD_TEST(quantiles_undo_the_survival_function);
    ADD_TEST(the_scorers_gradient_matches_finite_differences);
    return g_test_run();
}
