#include "check.h"
#include "core/memory/distribution.h"

#define GIB 0x1p30
#define COUNT 200

static MemorySample whole(double bytes, double log_size)
{
    return (MemorySample){bytes, log_size, 1, true, false};
}

static void a_lower_bound_counts_only_above_all_whole_peaks(void)
{
    MemorySample samples[] = {
        whole(2 * GIB, 0), {GIB, 0, 1, false, true}, {6 * GIB, 0, 1, false, true}};
    MemoryDistribution all = memory_distribution(samples, 3, 0);
    g_assert_cmpuint(all.count, ==, 2);
    g_assert_cmpfloat(all.mean, ==, 4 * GIB);
    g_assert_cmpfloat(all.top, ==, 6 * GIB);
}

static void growth_is_found_through_noise_and_jobs_that_gave_up(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    MemorySample growing[COUNT], level[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        double size = g_rand_double_range(random, -1, 0), noise = g_rand_double_range(random, 1, 2);
        growing[i] = whole(i % 50 || size < -0.5 ? GIB * noise * exp(size) : 1e6, size);
        level[i] = whole(GIB * noise, size);
    }
    assert_between(memory_distribution(growing, COUNT, 0).power, 0.85, 1.15);
    g_assert_cmpfloat(memory_distribution(level, COUNT, 0).power, ==, 0);
}

static void growth_stops_at_a_plateau_that_larger_inputs_have_shown(void)
{
    MemorySample samples[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        double size = (double)(i + 1) / COUNT;
        samples[i] = whole(GIB * fmin(size, 0.5), log(size));
    }
    MemoryDistribution all = memory_distribution(samples, COUNT, 0);
    g_assert_cmpfloat(all.power, >, 0.5);
    assert_between(all.top, 0.5 * GIB, 0.51 * GIB);
}

static void the_bound_is_an_order_statistic_with_a_tail_beyond_the_highest(void)
{
    MemorySample samples[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        samples[i] = whole(GIB * (double)(i + 1), NAN);
    MemoryDistribution all = memory_distribution(samples, COUNT, 0);
    assert_between(memory_distribution_above(&all, 0.25), 150 * GIB, 151 * GIB);
    double last = 0;
    for (int halvings = 1; halvings < 20; halvings++) {
        double bound =
            memory_distribution_bound(&all, (MemoryTail){1, 170 * GIB, 0.3}, exp2(-halvings));
        g_assert_cmpfloat(bound, >=, last);
        last = bound;
    }
    g_assert_cmpfloat(last, >, 2 * all.top);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_lower_bound_counts_only_above_all_whole_peaks);
    ADD_TEST(growth_is_found_through_noise_and_jobs_that_gave_up);
    ADD_TEST(growth_stops_at_a_plateau_that_larger_inputs_have_shown);
    ADD_TEST(the_bound_is_an_order_statistic_with_a_tail_beyond_the_highest);
    return g_test_run();
}
