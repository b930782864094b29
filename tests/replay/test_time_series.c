#include "check.h"
#include "drivers/replay/pairs.h"
#include "drivers/replay/time_series.h"

static void a_time_series_keeps_its_sum_and_its_peak_at_any_length(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (size_t steps = 1; steps < 300000; steps = 3 * steps + 1) {
        TimeSeries time_series = {0};
        double sum = 0, peak = 0;
        for (size_t step = 0; step < steps; step++) {
            double one = g_rand_double(random), other = g_rand_double(random);
            time_series_add(&time_series, step, one);
            time_series_add(&time_series, step, other);
            sum += one + other;
            peak = fmax(peak, one + other);
        }
        double start = 0, high = 0;
        for (size_t i = 0; i < time_series_bins(&time_series); i++) {
            Bin bin = time_series_bin(&time_series, i);
            double width = 2 * (bin.middle - start) + 1;
            sum -= width * bin.mean;
            start += width;
            high = fmax(high, bin.high);
        }
        g_assert_cmpfloat(start, ==, steps);
        g_assert_cmpfloat_with_epsilon(sum, 0, 1e-6);
        g_assert_cmpfloat(high, ==, peak);
    }
}

static void pairs_come_evenly_from_the_whole_stream(void)
{
    const size_t count = 200000, parts = 4;
    Pairs pairs = {0};
    for (size_t i = 0; i < count; i++)
        pairs_add(&pairs, (double)i, 0);
    g_assert_cmpuint(pairs.count, ==, PAIRS_KEPT);
    double shares[4] = {0};
    for (size_t i = 0; i < pairs.count; i++)
        shares[(size_t)pairs.at[i].predicted * parts / count] += 1.0 / PAIRS_KEPT;
    for (size_t part = 0; part < parts; part++)
        assert_between(shares[part], 0.2, 0.3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_time_series_keeps_its_sum_and_its_peak_at_any_length);
    ADD_TEST(pairs_come_evenly_from_the_whole_stream);
    return g_test_run();
}
