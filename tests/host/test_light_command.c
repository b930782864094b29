#include "io/host/light_command.h"

#include "check.h"

#define SUB_MAKE "/lib/brim/make"

static bool is_light(const char *script)
{
    return light_command((const char *[]){"/bin/sh", "-c", script, NULL}, SUB_MAKE);
}

static const char *const light[] = {"cd \"a b\"",
                                    "echo 'a; cc x'",
                                    "mkdir -p x",
                                    "/lib/brim/make -f x all",
                                    "/usr/bin/cmake -E cmake_depends \"Unix Makefiles\" a b",
                                    "/usr/bin/cmake -S. -Bb --check-build-system x 0",
                                    "/usr/bin/brim-exec cc -c a.c",
                                    "if test -f x; then rm x; fi"};
static const char *const heavy[] = {"cc -c a.c",
                                    "./test",
                                    "make all",
                                    "X=1 cc a.c",
                                    "echo $(cc a.c)",
                                    "echo \"`cc a.c`\"",
                                    "echo \\\"; cc a.c; echo \\\"",
                                    "if cc a.c; then :; fi",
                                    "cmake -E cmake_link_script link.txt",
                                    "cmake -E env cc a.c",
                                    "echoes"};

static void a_script_is_light_only_if_each_of_its_commands_is(void)
{
    const char *const joints[] = {"; ", " && ", "||", " | ", "\n", " & "};
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) script = g_string_new("");
        bool has_heavy = false;
        for (int i = g_rand_int_range(random, 1, 5); i > 0; i--) {
            bool is_heavy = !g_rand_int_range(random, 0, 4);
            has_heavy |= is_heavy;
            g_string_append_printf(script, g_rand_boolean(random) ? "(%s)%s" : "%s%s",
                                   is_heavy ? heavy[g_rand_int(random) % G_N_ELEMENTS(heavy)]
                                            : light[g_rand_int(random) % G_N_ELEMENTS(light)],
                                   i > 1 ? joints[g_rand_int(random) % G_N_ELEMENTS(joints)] : "");
        }
        g_assert_cmpint(is_light(script->str), ==, !has_heavy);
    }
    g_assert_false(is_light("echo 'open"));
}

static void words_are_not_read_as_a_script(void)
{
    g_assert_true(light_command((const char *[]){"echo", ";", "cc", NULL}, SUB_MAKE));
    g_assert_false(light_command((const char *[]){"perl", "-c", "echo", NULL}, SUB_MAKE));
    g_assert_false(light_command((const char *[]){"cmake", NULL}, SUB_MAKE));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_script_is_light_only_if_each_of_its_commands_is);
    ADD_TEST(words_are_not_read_as_a_script);
    return g_test_run();
}
