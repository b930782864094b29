#include "check.h"
#include "formats/template.h"
#include "model/command.h"

static GPtrArray *expand(const char *const *words, const char *const *first,
                         const char *const *second)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (const char *const *list = first; list; list = list == first ? second : NULL) {
        GPtrArray *group = g_ptr_array_new();
        for (size_t i = 0; list[i]; i++)
            g_ptr_array_add(group, (void *)list[i]);
        g_ptr_array_add(groups, group);
    }
    return template_expand(words, groups, "/bin/sh", NULL);
}

static void places_are_filled(void)
{
    g_autoptr(GPtrArray) jobs =
        expand(WORDS("p", "{}", "{.}", "{/}", "{//}", "{/.}", "n{#}", "${1}", "{x}", "{2}"),
               WORDS("a.b/c d.tar.gz"), NULL);
    g_assert_cmpstrv(jobs->pdata[0], WORDS("p", "a.b/c d.tar.gz", "a.b/c d.tar", "c d.tar.gz",
                                           "a.b", "c d.tar", "n1", "${1}", "{x}", "{2}"));
}

static void groups_combine_and_are_appended_if_they_have_no_place(void)
{
    g_autoptr(GPtrArray) jobs = expand(WORDS("p"), WORDS("a", "b"), WORDS("1", "2", "3"));
    g_assert_cmpint(jobs->len, ==, 6);
    g_assert_cmpstrv(jobs->pdata[3], WORDS("p", "b", "1"));
    g_autoptr(GPtrArray) swapped = expand(WORDS("p", "{2}-{1}"), WORDS("a"), WORDS("1"));
    g_assert_cmpstrv(swapped->pdata[0], WORDS("p", "1-a"));
}

static void assert_prints(const char *const *argv, const char *argument)
{
    g_autofree char *printed = NULL;
    g_autofree char *expected = g_strdup_printf("<%s>", argument);
    g_assert_true(g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &printed,
                               NULL, NULL, NULL));
    g_assert_cmpstr(printed, ==, expected);
}

static void any_argument_stays_one_literal_word_in_real_shells(void)
{
    const char *const *templates[] = {
        WORDS("printf", "<%s>", "{}"),
        WORDS("printf '<%s>'"),
        WORDS("printf '<%s>' {}"),
        WORDS("printf '<%s>' '{}'"),
        WORDS("printf \"<%s>\" \"{}\""),
        WORDS("printf %s \"$(printf '<%s>' {})\""),
        WORDS("env", "bash", "-ec", "(printf '<%s>' {})"),
        WORDS("bash", "--rcfile", "x", "-c", "printf '<%s>' {}"),
        WORDS("bash", "-posix", "-init-file", "x", "-c", "printf '<%s>' {}"),
        WORDS("bash", "-oO", "errexit", "extglob", "-c", "--", "printf '<%s>' {}"),
        WORDS("env", "-u", "sh", "sh", "-c", "printf '<%s>' {}"),
        WORDS("find", "/", "-maxdepth", "0", "-exec", "sh", "-c", "printf '<%s>' {}", ";"),
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (size_t round = 0; round < 30 * G_N_ELEMENTS(templates); round++) {
        g_autofree char *argument = random_text(random, "a '\"$()`\\*;\n{}#~!\xff\t", 8);
        g_autoptr(GPtrArray) jobs =
            expand(templates[round % G_N_ELEMENTS(templates)], WORDS(argument), NULL);
        assert_prints(jobs->pdata[0], argument);
        g_autofree char *line = command_line(jobs->pdata[0]);
        g_assert_null(strpbrk(line, "\n\t\xff"));
        assert_prints(WORDS("bash", "-c", line), argument);
    }
}

static void a_word_that_no_shell_runs_is_no_script(void)
{
    const char *const *cases[] = {WORDS("nice", "grep", "bash", "-c", "{}"),
                                  WORDS("bash", "--", "-c", "{}"), WORDS("bash", "-norc", "{}"),
                                  WORDS("bash", "-e", "file", "-c", "{}")};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) jobs = expand(cases[i], WORDS("a b"), NULL);
        char **argv = jobs->pdata[0];
        g_assert_cmpstr(argv[g_strv_length(argv) - 1], ==, "a b");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(places_are_filled);
    ADD_TEST(groups_combine_and_are_appended_if_they_have_no_place);
    ADD_TEST(any_argument_stays_one_literal_word_in_real_shells);
    ADD_TEST(a_word_that_no_shell_runs_is_no_script);
    return g_test_run();
}
