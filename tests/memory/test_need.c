#include "check.h"
#include "core/memory/need.h"

#define GIB 0x1p30
#define SHARE (100 * GIB)

static Run sized_run(double size, double memory, RunOutcome outcome)
{
    return (Run){.signature.sizes = {size},
                 .peak_memory = memory,
                 .outcome = outcome,
                 .profile.seconds = 10};
}

static MemoryNeed need_of(Run own, const Run *runs, size_t count, double stated,
                          double level_seconds)
{
    SimilarRuns similar[MATCH_LEVELS] = {0};
    for (size_t i = 0; i < count; i++)
        similar[MATCH_SHAPE].runs[similar[MATCH_SHAPE].count++] = &runs[i];
    return memory_need(&(MemoryEvidence){&own, similar, stated, SHARE, level_seconds});
}

static MemoryNeed need_for(double size, const Run *runs, size_t count, double stated)
{
    return need_of((Run){.signature.sizes = {size}}, runs, count, stated, 0);
}

static void bigger_arguments_raise_the_bound_at_once_and_the_mean_when_growth_is_clear(void)
{
    Run runs[] = {sized_run(10, GIB, RUN_COMPLETE), sized_run(20, 4 * GIB, RUN_COMPLETE),
                  sized_run(30, 9 * GIB, RUN_COMPLETE)};
    assert_between(need_for(10, runs, 1, NAN).bound, GIB, 1.3 * GIB);
    g_assert_cmpfloat(need_for(100, runs, 1, NAN).bound, >=, 10 * GIB);
    g_assert_cmpfloat(need_for(100, runs, 1, NAN).mean, ==, GIB);
    g_assert_cmpfloat(need_for(1e6, runs, 1, NAN).bound, ==, SHARE);
    assert_between(need_for(60, runs, 3, NAN).mean, 35 * GIB, 37 * GIB);
    assert_between(need_for(10, runs, 3, NAN).bound, GIB, 1.3 * GIB);
}

static void a_jump_between_serial_numbers_is_no_growth(void)
{
    Run runs[10];
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        runs[i] = sized_run((double)i + 1, i < 6 ? GIB / 200 : GIB, RUN_COMPLETE);
    g_assert_cmpfloat(need_for(12, runs, G_N_ELEMENTS(runs), NAN).top, ==, GIB);
}

static void a_rare_peak_sets_the_bound_and_hardly_the_mean(void)
{
    Run runs[MOST_SIMILAR_RUNS];
    for (size_t i = 0; i < MOST_SIMILAR_RUNS; i++)
        runs[i] = sized_run(1, i == 7 ? 9 * GIB : GIB, RUN_COMPLETE);
    MemoryNeed need = need_for(1, runs, MOST_SIMILAR_RUNS, NAN);
    assert_between(need.mean, 1.2 * GIB, 1.3 * GIB);
    assert_between(sqrt(need.variance), 1.3 * GIB, 1.5 * GIB);
    g_assert_cmpfloat(need.bound, >, 9 * GIB);
    Run own = sized_run(1, 2 * GIB, RUN_GOING);
    g_assert_cmpfloat(need_of(own, runs, MOST_SIMILAR_RUNS, NAN, 0).mean, ==, 9 * GIB);
}

static void a_job_that_outlives_or_outgrows_its_like_counts_as_its_share(void)
{
    Run like = sized_run(1, GIB, RUN_COMPLETE), own = sized_run(1, GIB, RUN_GOING);
    g_assert_true(need_of(own, &like, 1, NAN, 0).is_known);
    own.profile.seconds = 25;
    g_assert_cmpfloat(need_of(own, &like, 1, NAN, 0).bound, ==, SHARE);
    own = sized_run(1, 2 * GIB, RUN_GOING);
    g_assert_cmpfloat(need_of(own, &like, 1, NAN, 0).bound, ==, SHARE);
}

static void the_share_of_a_job_that_stays_level_fades(void)
{
    Run own = sized_run(1, GIB, RUN_GOING);
    g_assert_cmpfloat(need_of(own, NULL, 0, NAN, 50).bound, ==, SHARE);
    assert_between(need_of(own, NULL, 0, NAN, 1e5).bound, GIB, 2 * GIB);
}

static void memory_is_the_larger_of_stated_and_seen(void)
{
    Run runs[] = {sized_run(1, GIB, RUN_COMPLETE), sized_run(1, 2 * GIB, RUN_KILLED)};
    g_assert_cmpfloat(need_for(1, NULL, 0, NAN).bound, ==, SHARE);
    g_assert_cmpfloat(need_for(1, runs, 1, 3 * GIB).bound, ==, 3 * GIB);
    g_assert_cmpfloat(need_for(1, runs, 1, GIB / 8).bound, >=, GIB);
    g_assert_cmpfloat(need_for(1, runs, 2, NAN).bound, >=, 4 * GIB);
    g_assert_cmpfloat(need_for(1, runs + 1, 1, NAN).mean, >=, 4 * GIB);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(bigger_arguments_raise_the_bound_at_once_and_the_mean_when_growth_is_clear);
    ADD_TEST(a_jump_between_serial_numbers_is_no_growth);
    ADD_TEST(a_rare_peak_sets_the_bound_and_hardly_the_mean);
    ADD_TEST(a_job_that_outlives_or_outgrows_its_like_counts_as_its_share);
    ADD_TEST(the_share_of_a_job_that_stays_level_fades);
    ADD_TEST(memory_is_the_larger_of_stated_and_seen);
    return g_test_run();
}
