#include "check.h"
#include "drivers/kube/counters.h"

static CounterReading reading(const char *series, double time, double cpu_seconds, double started)
{
    return (CounterReading){series, "n1", "shop", "web-0", "app", time, cpu_seconds, started, 100};
}

/* Ends the round, which must have one container. The sample's text is gone. */
static KubeSample take_one(Counters *counters)
{
    g_autoptr(KubeUsage) usage = counters_take(counters);
    g_assert_cmpuint(usage->containers->len, ==, 1);
    return g_array_index(usage->containers, KubeSample, 0);
}

static KubeSample round_of(Counters *counters, CounterReading one)
{
    counters_add(counters, &one);
    return take_one(counters);
}

static void use_is_the_mean_between_the_samples_own_times(void)
{
    g_autoptr(Counters) counters = counters_new(0);
    KubeSample first = round_of(counters, reading("a", 1000, 500, 1));
    g_assert_true(isnan(first.cores) && first.memory == 100);
    KubeSample second = round_of(counters, reading("a", 1016, 504, 1));
    g_assert_true(second.cores == 0.25 && second.seconds == 16 && !second.is_repeat);
    /* The same sample again, and then an older one. */
    for (int lag = 0; lag <= 8; lag += 8) {
        KubeSample again = round_of(counters, reading("a", 1016 - lag, 504 - lag / 4.0, 1));
        g_assert_true(again.cores == 0.25 && again.time == 1016 && again.is_repeat);
    }
    g_assert_cmpfloat(round_of(counters, reading("a", 1026, 514, 1)).cores, ==, 1);
}

static void a_counter_that_starts_again_counts_from_its_start_or_is_unknown(void)
{
    g_autoptr(Counters) counters = counters_new(0);
    g_assert_cmpfloat(round_of(counters, reading("a", 1000, 5, 990)).cores, ==, 0.5);
    /* It has already passed the old counter. */
    g_assert_cmpfloat(round_of(counters, reading("a", 1030, 20, 1020)).cores, ==, 2);
    g_assert_true(isnan(round_of(counters, reading("a", 1060, 3, NAN)).cores));
    g_assert_true(isnan(round_of(counters, reading("a", 1090, 1, 1089)).cores));
    g_assert_cmpfloat(round_of(counters, reading("a", 1100, 11, 1089)).cores, ==, 1);
}

static void neither_a_gap_nor_a_clock_that_goes_back_gives_a_mean(void)
{
    g_autoptr(Counters) counters = counters_new(0);
    round_of(counters, reading("a", 1000, 500, 1));
    g_autoptr(KubeUsage) none = counters_take(counters);
    g_assert_cmpuint(none->containers->len, ==, 0);
    g_assert_true(isnan(round_of(counters, reading("a", 5000, 600, 1)).cores));
    g_assert_true(isnan(round_of(counters, reading("a", 4000, 610, 1)).cores));
    g_assert_cmpfloat(round_of(counters, reading("a", 4010, 620, 1)).cores, ==, 1);
}

static void series_of_one_container_never_add_up(void)
{
    g_autoptr(Counters) counters = counters_new(0);
    CounterReading unplaced = reading("b", 1005, 15, 990), ended = reading("c", 800, 80, 790);
    unplaced.node = "";
    ended.memory = 900;
    counters_add(counters, &ended);
    counters_add(counters, &unplaced);
    CounterReading placed = reading("a", 1000, 10, 990);
    counters_add(counters, &placed);
    g_autoptr(KubeUsage) usage = counters_take(counters);
    g_assert_cmpuint(usage->containers->len, ==, 1);
    const KubeSample *sample = (const KubeSample *)usage->containers->data;
    g_assert_true(sample->cores == 1 && sample->time == 1005 && sample->memory == 100);
    g_assert_cmpstr(sample->node, ==, "n1");
}

static void history_keeps_the_last_peak_of_a_container_that_restarted(void)
{
    g_autoptr(Counters) counters = counters_new(300);
    CounterReading ended = reading("old", 800, 80, 1);
    ended.memory = 900;
    counters_add(counters, &ended);
    g_assert_cmpfloat(round_of(counters, reading("new", 1000, 10, 900)).memory, ==, 900);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(use_is_the_mean_between_the_samples_own_times);
    ADD_TEST(a_counter_that_starts_again_counts_from_its_start_or_is_unknown);
    ADD_TEST(neither_a_gap_nor_a_clock_that_goes_back_gives_a_mean);
    ADD_TEST(series_of_one_container_never_add_up);
    ADD_TEST(history_keeps_the_last_peak_of_a_container_that_restarted);
    return g_test_run();
}
