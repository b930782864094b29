#include "check.h"

#include "io/formats/hostlist.h"

static void ranges_keep_their_zeros_and_multiply(void)
{
    const char *const cases[][2] = {{"", ""},
                                    {"n1", "n1"},
                                    {"n[1-2],gpu", "n1 n2 gpu"},
                                    {"n[08-10,7]", "n08 n09 n10 n7"},
                                    {"r[1-2]n[9-10].ib", "r1n9.ib r1n10.ib r2n9.ib r2n10.ib"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) names = hostlist_expand(cases[i][0], 4);
        g_autofree char *joined = g_strjoinv(" ", names);
        g_assert_cmpstr(joined, ==, cases[i][1]);
    }
}

static void a_malformed_or_long_list_is_refused(void)
{
    const char *const cases[] = {"n[",           "n[1",
                                 "n1]",          "n[]",
                                 "n[2-1]",       "n[1-]",
                                 "n[a]",         "a,,b",
                                 "a,b,c,d,e",    "n[1-5]",
                                 "n[[1]]",       "n[1,]",
                                 "r[1-3]n[1-2]", "n[0-99999999999999999999]"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_null(hostlist_expand(cases[i], 4));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(ranges_keep_their_zeros_and_multiply);
    ADD_TEST(a_malformed_or_long_list_is_refused);
    return g_test_run();
}
