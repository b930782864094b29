#include "base/cpus.h"
#include "base/units.h"
#include "check.h"

typedef bool (*Parser)(const char *, double *, GError **);

static void spellings_are_read(void)
{
    const struct {
        Parser parse;
        const char *text;
        double value;
    } cases[] = {
        {units_parse_duration, "90", 90},
        {units_parse_duration, "1h30m", 5400},
        {units_parse_duration, " 2 Min ", 120},
        {units_parse_duration, "1:30:00", 5400},
        {units_parse_duration, "1-00:00:01", 86401},
        {units_parse_duration, "250ms", 0.25},
        {units_parse_size, "512m", 0x1p29},
        {units_parse_size, "1.5 GiB", 1.5 * 0x1p30},
        {units_parse_size, "0", 0},
        {units_parse_share, "1%", 0.01},
        {units_parse_share, "1e-3", 0.001},
        {units_parse_share, ".5 %", 0.005},
        {units_parse_cores, "0.5", 0.5},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double value = NAN;
        g_assert_true(cases[i].parse(cases[i].text, &value, NULL));
        g_assert_cmpfloat_with_epsilon(value, cases[i].value, 1e-9);
    }
}

static void doubtful_values_are_refused_with_the_cause(void)
{
    const struct {
        Parser parse;
        const char *text;
        const char *cause;
    } cases[] = {
        {units_parse_duration, "1:30", "hours and minutes"},
        {units_parse_duration, "1h30", "a time"},
        {units_parse_duration, "", "a time"},
        {units_parse_duration, "1e999", "a time"},
        {units_parse_size, "512", "needs a unit"},
        {units_parse_size, "1,5G", "decimal point"},
        {units_parse_share, "5", "1%"},
        {units_parse_share, "nan", "a share"},
        {units_parse_cores, "-1", "cores"},
        {units_parse_cores, "0x10", "cores"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_false(cases[i].parse(cases[i].text, &(double){0}, &error));
        assert_refused(&error, cases[i].cause);
    }
}

static void what_is_shown_reads_back(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < 2000; i++) {
        double value = exp(g_rand_double_range(random, 0, 20)), read;
        g_assert_true(units_parse_duration(units_duration(value).text, &read, NULL));
        assert_between(read / value, 0.94, 1.06);
        g_assert_true(units_parse_size(units_size(value).text, &read, NULL));
        assert_between(read / value, 0.94, 1.06);
    }
    g_assert_cmpstr(units_duration(119.7).text, ==, "2m00s");
    g_assert_cmpstr(units_duration(NAN).text, ==, "?");
}

static void cpu_lists_read_back(void)
{
    cpu_set_t cpus;
    g_assert_true(cpus_parse("0-3,8,1022-1023", &cpus));
    g_autofree char *text = cpus_format(&cpus);
    g_assert_cmpstr(text, ==, "0-3,8,1022-1023");
    g_assert_false(cpus_parse("5000", &cpus));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(spellings_are_read);
    ADD_TEST(doubtful_values_are_refused_with_the_cause);
    ADD_TEST(what_is_shown_reads_back);
    ADD_TEST(cpu_lists_read_back);
    return g_test_run();
}
