#include "base/command.h"
#include "check.h"
#include "formats/templates.h"

static char **fill(const char *const *words, const char *const *arguments, GError **error)
{
    g_autoptr(Template) template =
        template_of(words, g_strv_length((char **)arguments), "/bin/sh", error);
    return template ? template_fill_one(template, arguments, error) : NULL;
}

static void assert_filled(const char *const *words, const char *const *arguments,
                          const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) argv = fill(words, arguments, &error);
    g_assert_no_error(error);
    g_autofree char *line = command_line((const char *const *)argv);
    g_assert_cmpstr(line, ==, expected);
}

static void places_are_filled(void)
{
    g_auto(GStrv) argv =
        fill(WORDS("p", "{}", "{.}", "{/}", "{//}", "{/.}", "n{#}", "${1}", "{x}", "{2}"),
             WORDS("a.b/c d.tar.gz"), NULL);
    g_assert_cmpstrv(argv, WORDS("p", "a.b/c d.tar.gz", "a.b/c d.tar", "c d.tar.gz", "a.b",
                                 "c d.tar", "n1", "${1}", "{x}", "{2}"));
}

static void arguments_are_appended_if_they_have_no_place(void)
{
    assert_filled(WORDS("p"), WORDS("b", "1"), "p b 1");
    assert_filled(WORDS("p", "{2}-{1}"), WORDS("a", "1"), "p 1-a");
    assert_filled(WORDS("p {#} # note"), WORDS("a"), "p 1 a # note");
    assert_filled(WORDS("find -exec p \\{} +"), WORDS("a"), "find -exec p \\{} + a");
}

/* --resume knows a command by this text, so it must not change between versions. */
static void filled_scripts_keep_their_text(void)
{
    assert_filled(WORDS("sort {} > '{.}.out'"), WORDS("a.txt"), "sort a.txt > 'a.out'");
    assert_filled(WORDS("p {} \"{}\" '{}'"), WORDS("a'b"),
                  "brim_1='a'\\''b'; brim_2='a'\\''b'; brim_3='a'\\''b'; "
                  "p \"${brim_1}\" \"${brim_2}\" ''\"${brim_3}\"''");
    assert_filled(WORDS("p $(( {} + {#} )) {1..{}} $dir/{}"), WORDS("5"),
                  "p $(( 5 + 1 )) {1..5} $dir/5");
    assert_filled(WORDS("ssh", "host", "p \"{}\""), WORDS("a b"), "ssh host 'p \"a b\"'");
    assert_filled(WORDS("sbatch", "--qos", "high", "--wrap", "p \"{}\""), WORDS("$a"),
                  "sbatch --qos high --wrap 'p \"\"'\\''$a'\\''\"\"'");
    assert_filled(WORDS("cd . && sh -c 'p {}'"), WORDS("a"), "cd . && sh -c 'p a'");
}

static void a_plain_argument_gains_no_meaning_from_its_neighbours(void)
{
    assert_filled(WORDS("p {}>f"), WORDS("2"), "brim_1='2'; p \"${brim_1}\">f");
    assert_filled(WORDS("p {a,{}}"), WORDS("b,c"), "brim_1='b,c'; p {a,\"${brim_1}\"}");
    assert_filled(WORDS("p ${x/{}/c}"), WORDS("a/b"), "brim_1='a/b'; p ${x/\"${brim_1}\"/c}");
    assert_filled(WORDS("{} a"), WORDS("if"), "brim_1='if'; \"${brim_1}\" a");
}

static void an_argument_that_names_a_shell_makes_a_script(void)
{
    assert_filled(WORDS("{1}", "-c", "p {2}"), WORDS("bash", "a b"),
                  "brim_1='a b'; p \"${brim_1}\"");
    assert_filled(WORDS("{1}", "-c", "{2}"), WORDS("gcc", "a b"), "gcc -c 'a b'");
}

static void everyday_templates_take_any_file_name(void)
{
    const char *const *templates[] = {
        WORDS("echo $(( $(wc -l <{}) + $(stat -c %s {}) ))"),
        WORDS("f={}; echo $((${#f} + 1)) \"${f%.txt}\""),
        WORDS("$CC -c {} -o {.}.o"),
        WORDS("cat {} | sh"),
        WORDS("sh <{}"),
        WORDS("bash {} >out/{}"),
        WORDS("python3 \"$script\" {} >\"$log\""),
        WORDS("bash run.sh {}"),
        WORDS("awk -F , '{ print $1 }' {} | sed -e 's/a/b/' >{.}.out"),
        WORDS("sed -i 's/a/b/' {}"),
        WORDS("awk -f sum.awk {}"),
        WORDS("tar c {} | ssh host tar x"),
        WORDS("sudo rsync -e ssh {} host:"),
        WORDS("flock lock gcc -c {}"),
        WORDS("python3 train.py -c conf/{} eval {}"),
        WORDS("python3 -m tool -c conf/{}"),
        WORDS("p {} | python3 sum.py"),
        WORDS("npm run watch {}"),
        WORDS("ffmpeg -i {} -metadata 'title=Live at {.}' out/{}"),
        WORDS("echo 'file {} is done'"),
        WORDS("sbatch -J {} job.sh {}"),
        WORDS("printf \"%d %s\" {#} {}"),
        WORDS("[ $(grep -c a {}) -gt 0 ] && export A={}"),
        WORDS("find {} -type f -exec wc {} +"),
        WORDS("perl", "-pi.bak", "-e", "s/a/b/"),
        WORDS("python3", "-c", "{}"),
        WORDS("scp", "{}", "host:"),
        WORDS("bash -c 'cat \"$1\"' bash {} <<<{}"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(templates); i++) {
        g_autoptr(GError) error = NULL;
        g_auto(GStrv) argv = fill(templates[i], WORDS("it's $5 (copy) [1].txt"), &error);
        if (!argv)
            g_error("%s: %s", command_line(templates[i]), error->message);
    }
}

static void a_refusal_names_the_argument_the_place_and_a_remedy(void)
{
    static const char *const cases[][3] = {
        {"p $(( {.} + 1 ))", "a b.c",
         "'a b' would not stay text: {.} is in arithmetic, which takes only a number; to compute"},
        {"p $(( {} ))", "\001", "$'\\001'"},
        {"sh -c {}", "p a",
         "the whole of a script, which takes only a program's name; to run commands"},
        {"sh -c", "p a", "the whole of a script"},
        {"echo p {} | sh", "a;b", "sh -c 'echo \"$1\"' sh {}"},
        {"python3 -c 'print(\"{}\")'", "a\"b", "sys.argv[1]"},
        {"python3 - <<E\nprint({})\nE", "exit(3)", "sys.argv[1]"},
        {"perl -pe 's/a/{}/'", "b/e", "takes no /"},
        {"sed 's/a/{}/'", "b/e;s/c/d", "takes no /"},
        {"sed -n {}p", "1eid", "takes no e"},
        {"cat <<'E'\n{}\nE", "E", "here-document"},
        {"p ${x:{}}", "-1", "put a space"},
        {"s='ssh -p 22'; $s host p {}", "a;b", "not certain"},
        {"split --filter='gzip >{}.gz' in", "$(touch x)", "reads as a command"},
        {"tar x --checkpoint-action=exec='echo {}'", "a;b", "reads as a command"},
        {"git -c alias.z='!echo {}' z", "a;b", "env NAME={}"},
        {"sqlite3 db '.shell echo {}'", "a;b", "reads as a command"},
        {"./renamed-shell -c 'echo {}'", "a b", "reads as a command"},
        {"sbatch --qos high <<E\np {}\nE", "a;b", "run as code"},
        {"sbatch <<E\n#!/usr/bin/perl\n{}\nE", "a;b", "run as code"},
        {"a=(); declare a={}", "($(q))", "may evaluate"},
        {"c=(sh -c); \"${c[@]}\" 'p {}'", "a;b", "not certain"},
        {"p >&{}", "$(q)", "twice"},
        {"parallel p {} ::: a", "$(q)", "quoting is not certain"},
        {"p it's {}", "a", "a quote that is never closed"},
        {"cat <<{}\na", "a", "delimiter"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(fill(WORDS(cases[i][0]), WORDS(cases[i][1]), &error));
        g_assert_true(error_is(error, ERROR_USAGE));
        assert_refused(&error, cases[i][2]);
    }
}

static void other_languages_take_ordinary_text(void)
{
    static const char *const cases[][2] = {
        {"python3 -c 'open(\"{}\")'", "my data/a.txt"},
        {"python3 -c \"print(2 * {})\"", "-1.5"},
        {"awk '$1 > {}' f", "10"},
        {"awk '/{}/' f", "a b"},
        {"perl -pe 's|a|{}|'", "/usr/b"},
        {"sed 's|a|{}|'", "/it's (1)"},
        {"sed -n {}p", "1,5"},
        {"sed '1i {}'", "a; e/b"},
        {"sed -e 's/a/b/g; s/c/{}/'", "new name"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_strfreev(fill(WORDS(cases[i][0]), WORDS(cases[i][1]), &error));
        g_assert_no_error(error);
    }
}

static void nesting_has_a_limit(void)
{
    static const char *const openers[] = {"$(", "${a:-", "( ", "eval ", "a=(", "f() ", "$(("};
    for (size_t i = 0; i < G_N_ELEMENTS(openers); i++) {
        g_autoptr(GString) script = g_string_new("");
        for (int level = 0; level < 5000; level++)
            g_string_append(script, openers[i]);
        GError *error = NULL;
        g_assert_null(fill(WORDS(g_string_append(script, "p {}")->str), WORDS("a"), &error));
        assert_refused(&error, "nested too deeply");
    }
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
        const char *const *words = templates[round % G_N_ELEMENTS(templates)];
        g_auto(GStrv) argv = fill(words, WORDS(argument), NULL);
        /* find would put a path there. */
        g_assert_cmpint(!argv, ==, g_str_equal(*words, "find") && strstr(argument, "{}"));
        if (!argv)
            continue;
        assert_prints((const char *const *)argv, argument);
        g_autofree char *line = command_line((const char *const *)argv);
        g_assert_null(strpbrk(line, "\n\t\xff"));
        assert_prints(WORDS("bash", "-c", line), argument);
    }
}

static void repeated_words_keep_arguments_literal(void)
{
    const char *const *templates[] = {
        WORDS("printf", "%s", "<{}>"),
        WORDS("printf %s \\<{}\\>"),
        WORDS("printf %s '<{}>'|cat"),
        WORDS("printf %s \"$(printf %s \"<{}>\")\""),
        WORDS("true; sh -c 'printf %s \"<{}>\"'"),
    };
    const char *const arguments[] = {"a b", "$(echo x)'\"", "*\n\\"};
    for (size_t i = 0; i < G_N_ELEMENTS(templates); i++) {
        g_autoptr(Template) template = template_new(
            templates[i], &(TemplateOptions){{.columns = 1}, "/bin/sh", TEMPLATE_REPEATS}, NULL);
        g_auto(GStrv) argv = template_fill(template, &(JobArguments){arguments, 1, 3, 1, 1}, NULL);
        assert_prints((const char *const *)argv, "a b><$(echo x)'\"><*\n\\");
    }
}

static void a_word_that_no_shell_runs_is_no_script(void)
{
    const char *const *cases[] = {WORDS("nice", "grep", "bash", "-c", "{}"),
                                  WORDS("bash", "--", "-c", "{}"), WORDS("bash", "-norc", "{}"),
                                  WORDS("bash", "-e", "file", "-c", "{}")};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) argv = fill(cases[i], WORDS("a b"), NULL);
        g_assert_cmpstr(argv[g_strv_length(argv) - 1], ==, "a b");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(places_are_filled);
    ADD_TEST(arguments_are_appended_if_they_have_no_place);
    ADD_TEST(filled_scripts_keep_their_text);
    ADD_TEST(a_plain_argument_gains_no_meaning_from_its_neighbours);
    ADD_TEST(an_argument_that_names_a_shell_makes_a_script);
    ADD_TEST(everyday_templates_take_any_file_name);
    ADD_TEST(a_refusal_names_the_argument_the_place_and_a_remedy);
    ADD_TEST(other_languages_take_ordinary_text);
    ADD_TEST(nesting_has_a_limit);
    ADD_TEST(any_argument_stays_one_literal_word_in_real_shells);
    ADD_TEST(repeated_words_keep_arguments_literal);
    ADD_TEST(a_word_that_no_shell_runs_is_no_script);
    return g_test_run();
}
