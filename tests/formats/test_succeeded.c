#include "check.h"
#include "formats/templates.h"
#include "io/formats/canonical.h"
#include "io/formats/succeeded.h"

static bool matches(const char *logged, const char *const *argv)
{
    g_autoptr(Succeeded) succeeded = succeeded_new();
    succeeded_add(succeeded, logged, 0);
    return succeeded_take(succeeded, argv, NULL);
}

static void a_repeated_command_counts_each_time(void)
{
    g_autoptr(Succeeded) succeeded = succeeded_new();
    for (int i = 0; i < 30; i++)
        succeeded_add(succeeded, (const char *[]){"p a", "p b", "p a"}[i % 3], 0);
    for (int i = 0; i < 25; i++) {
        g_assert_cmpint(succeeded_take(succeeded, WORDS("p", "a"), NULL), ==, i < 20);
        g_assert_cmpint(succeeded_take(succeeded, WORDS("p", "b"), NULL), ==, i < 10);
        g_assert_false(succeeded_take(succeeded, WORDS("p", "c"), NULL));
    }
}

static void the_quoting_of_gnu_parallel_matches(void)
{
    /* A template, its argument, and what some version of parallel logs for them. */
    static const char *const cases[][3] = {
        {"true; echo {}", "a b.txt", "true; echo 'a b.txt'"},
        {"true; echo {}", "a b.txt", "true; echo a\\ b.txt"},
        {"p {} > {.}.out", "it's.in", "p 'it'\"'\"'s.in' > 'it'\"'\"'s'.out"},
        {"p {} > {.}.out", "it's.in", "p it\\'s.in > it\\'s.out"},
        {"p -x", "a=b,c", "p -x 'a=b,c'"},
        {"p -x", "", "p -x ''"},
        {"p -x", "a\tb", "p -x 'a\tb'"},
        {"p -x", "a\nb", "p -x a'\n'b"},
        {"p -x", "a ", "p -x a\\"},
        {"A={} p $HOME ~/{}", "a,b c", "A='a,b c' p $HOME ~/'a,b c'"},
        {"p \"$(q {})\" `q {}`", "a b", "p \"$(q 'a b')\" `q 'a b'`"},
        {"cut -d$'\\t' {} 2>&1 | p ${x:-1} $((1 + 2))", "a b",
         "cut -d$'\\t' 'a b' 2>&1 | p ${x:-1} $((1 + 2))"},
        {"[[ -f {} ]] && p", "a,b", "[[ -f 'a,b' ]] && p"},
        {"if [ -e {} ]; then p; fi", "a b", "if [ -e 'a b' ]; then p; fi"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Template) template = template_of(WORDS(cases[i][0]), 1, "/bin/sh", NULL);
        g_auto(GStrv) argv = template_fill_one(template, WORDS(cases[i][1]), NULL);
        g_auto(GStrv) other = template_fill_one(template, WORDS("a  b"), NULL);
        if (!matches(cases[i][2], (const char *const *)argv) ||
            matches(cases[i][2], (const char *const *)other))
            g_error("wrong for %s", cases[i][2]);
    }
    g_assert_true(matches("p a\\ b 'c\td'", WORDS("p", "a b", "c\td")));
    g_assert_true(matches("sh -c p\\ a", WORDS("sh", "-c", "p a")));
}

static void commands_that_differ_never_match(void)
{
    static const char *const pairs[][2] = {
        {"p 'a b'", "p a b"},
        {"p '*'", "p *"},
        {"p '$x'", "p \"$x\""},
        {"p \"$x\"", "p $x"},
        {"p $x'a'", "p $xa"},
        {"p ''", "p"},
        {"p $x''", "p $x"},
        {"'a=b' p", "a=b p"},
        {">f 'a=b' p", ">f a=b p"},
        {"p '2'>f", "p 2>f"},
        {"p {a','b}", "p {a,b}"},
        {"p [a'-'c]", "p [a-c]"},
        {"p ~'root'", "p ~root"},
        {"'if' p", "if p"},
        {"p '#' a", "p # a"},
        {"p ';' q", "p ; q"},
        {"[[ a =~ '.' ]]", "[[ a =~ . ]]"},
        {"cat <<'E'\n$x\nE", "cat <<E\n$x\nE"},
        {"cat <<E\n'a'\nE", "cat <<E\na\nE"},
        {"p \"'a'\"", "p 'a'"},
        {"p \"$(q 'a b')\"", "p \"$(q a b)\""},
        {"p $'a\\n'", "p 'a\\n'"},
        {"bash -c 'p'", "zsh -c 'p'"},
        {"brim_1='a'; p $brim_1", "brim_1='b'; p $brim_1"},
        {"brim_1='a'; p \"${brim_1}\" $brim_1", "p a $brim_1"},
        {"p \"${x:-'a'}\"", "p \"${x:-a}\""},
        {"p `q '\\\\'`", "p `q \\\\`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        for (size_t side = 0; side < 2; side++)
            if (!matches(pairs[i][side], WORDS("sh", "-c", pairs[i][side])) ||
                matches(pairs[i][side], WORDS("sh", "-c", pairs[i][!side])))
                g_error("wrong for %s", pairs[i][side]);
}

static char *words_in_bash(const char *text)
{
    g_autofree char *script = g_strdup_printf("a='1 *'; printf '<%%s>' %s .", text);
    char *printed = NULL;
    g_assert_true(g_spawn_sync(scratch_folder(), (char **)WORDS("bash", "-c", script), NULL,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                               &printed, NULL, NULL, NULL));
    return printed;
}

/* Makes up words, quotes their pieces in two ways, and asks bash about those that count as equal.
 */
static void what_matches_is_the_same_to_bash(void)
{
    static const char *const pieces[] = {"a",  "1", " ", "$a", "${a}", "*", "{", ",", "}",
                                         "..", "~", "/", "[",  "-",    "]", "=", "#", ""};
    static const char *const quotes[][2] = {
        {"", ""}, {"", ""}, {"'", "'"}, {"\"", "\""}, {"\\", ""}};
    g_free(scratch_file("a", ""));
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int equal = 0; equal < (g_test_thorough() ? 5000 : 150);) {
        g_autoptr(GString) first = g_string_new("p ");
        g_autoptr(GString) second = g_string_new("p ");
        for (int left = g_rand_int_range(random, 1, 7); left > 0; left--) {
            const char *piece = pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))];
            for (int side = 0; side < 2; side++) {
                const char *const *quote =
                    quotes[g_rand_int_range(random, 0, G_N_ELEMENTS(quotes))];
                g_string_append_printf(side ? second : first, "%s%s%s", quote[0], piece, quote[1]);
            }
        }
        g_autoptr(GString) a = canonical_command(g_string_append(first, " .")->str);
        g_autoptr(GString) b = canonical_command(g_string_append(second, " .")->str);
        if (g_string_equal(first, second) || !g_string_equal(a, b))
            continue;
        equal++;
        g_autofree char *one = words_in_bash(first->str), *other = words_in_bash(second->str);
        if (!g_str_equal(one, other))
            g_error("%s matches %s", first->str, second->str);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_repeated_command_counts_each_time);
    ADD_TEST(the_quoting_of_gnu_parallel_matches);
    ADD_TEST(commands_that_differ_never_match);
    ADD_TEST(what_matches_is_the_same_to_bash);
    return g_test_run();
}
