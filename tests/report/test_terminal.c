#include "check.h"
#include "io/report/terminal.h"

static void no_text_can_act_as_a_control(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < 5000; round++) {
        g_autofree char *text =
            random_text(random, "a\033\r\n\a\x7f\xc2\x9b\xe2\xae\x80\xc3\xa9", 12);
        g_autofree char *safe = terminal_safe(text, 10);
        g_assert_true(g_utf8_validate(safe, -1, NULL));
        g_assert_cmpint(g_utf8_strlen(safe, -1), <=, 10);
        for (const char *at = safe; *at; at = g_utf8_next_char(at))
            g_assert_false(g_unichar_iscntrl(g_utf8_get_char(at)) || g_utf8_get_char(at) == 0x202e);
    }
    g_autofree char *shown = terminal_safe("é\033[2J", 0);
    g_assert_cmpstr(shown, ==, "é\\x1b[2J");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(no_text_can_act_as_a_control);
    return g_test_run();
}
