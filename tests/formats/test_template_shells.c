/* Runs filled templates in real shells. Each prints its argument between < and >, by way of the
 * program p, and a hostile argument that got to run would make the file x. */

#include "base/command.h"
#include "check.h"
#include "formats/templates.h"

typedef enum {
    TAKES_ALL,
    TAKES_PLAIN,   /* and may refuse the rest */
    TAKES_NUMBERS, /* and prints 1 for 1; the rest is refused, or harmless */
} Promise;

/* These take any argument, in any shell. */
static const char *const literal_forms[] = {
    "p {}",
    "p '{}'",
    "p \"{}\"",
    "p",
    "p # it's a note",
    "# it's a note\np {}",
    "true # \"\np '{}' # {}",
    "cat >/dev/null <<E\nit's \"(\nE\np {}",
    "cat >/dev/null <<'E' <<-\"F\"\nit's\nE\n\t`\"\n\tF\np \"{}\"",
    "p <<E\nit's\nE\n",
    "head -c -1 <<EOF\n<{}>\nEOF",
    "head -c -1 <<-EOF\n\t<{}>\n\tEOF",
    "printf '<'; head -c -1 <<EOF\n{}\nEOF\nprintf '>'",
    "head -c -1 <<EOF\n$(p {})\nEOF",
    "printf %s \"$(p {})\"",
    "printf %s \"`p {}`\"",
    "x=`p '{}'`; printf %s \"$x\"",
    "printf %s \"$(case a in a) p {};; esac)\"",
    "printf %s \"$(case a in (b|c) ;; a) true;; esac; p '{}')\"",
    "printf %s \"$(true # )'\np {})\"",
    "case {} in {}) p {};; esac",
    "p \"${unset:-{}}\"",
    "p ${unset:-{}}",
    "p \"${unset:-\"{}\"}\"",
    "x={}.; p \"${x%.}\"",
    "x=.{}; p \"${x%{}}{}\" | tail -c +3 | { printf '<'; cat; }",
    "e=; p $e{}",
    "e=; p \"$e{}\"",
    "p {}>out; cat out",
    "f() { p \"$1\"; }; f {}",
    "for x in {}; do p \"$x\"; done",
    "true $((1 << 2)); p {}",
    "true $(( {#} % 2 )); p {}",
    "((true); p {})",
    "cd . && sh -c 'p {}'",
    "cd . && bash -ec \"p '{}'\"",
    "cd . && sh -c \"p \\\"{}\\\"\"",
    "cd . && sh -c 'sh -c \"p {}\"'",
    "cd . && sh -c p\\ {}",
    "cd . && sh -c 'p \"$1\"' sh {}",
    "cd . && sh -c 'true $(($2 + 1)); p \"$1\"' sh {} {#}",

    "env -i \"PATH=$PATH\" timeout 60 sh -c 'p {}'",
    "srun -n 1 bash -c 'p {}'",
    "sudo -u me sh -c 'p {}'",
    "echo 1 | xargs sh -c 'p {}'",
    "$SHELL -c 'p {}'",
    "s=sh; $s -c 'p {}'",
    "eval p {}",
    "eval \"p '{}'\"",
    "cd . && eval 'p \"{}\"'",
    "trap 'p {}' EXIT",
    "watch -n 1 p {}",
    "sbatch --wrap='p {}'",
    "flock lock p {}",
    "printf %s {} | cat >/dev/null; p {}",
    "echo 'p \"$1\"' >s; sh s {}",
};

/* The same, in bash and zsh. */
static const char *const literal_bash_forms[] = {
    "p $'{}'",
    "true $'it\\'s'; p {}",
    "head -c -1 <<<'<'{}'>'",
    "a=(1 {}); p \"${a[@]:1}\"",
    "[[ {} == {} ]] && p {}",
    "[[ a =~ (a|b) ]] && p {}",
    "cat <(p {})",
    "sh <<<'p {}'",
    "for ((i = 0; i < 1; i++)); do p {}; done",
    "function f { p {}; }; f",
    "x=a; p \"${x/a/{}}\"",
    "declare x={}; p \"$x\"",
};

/* These may refuse an argument that is not plain. */
static const char *const evaluated_forms[] = {
    "head -c -1 <<'EOF'\n<{}>\nEOF",
    "printf '<'; head -c -1 <<'EOF'\n{}\nEOF\nprintf '>'",
    "printf '<'; head -c -1 <<-\\EOF\n\t{}\n\tEOF\nprintf '>'",
    "printf %s \"$(cat <<'EOF'\n<{}>\nEOF\n)\"",
    "sh <<EOF\np {}\nEOF",
    "sh <<'EOF'\np \"{}\"\nEOF",
    "bash -s <<EOF\np '{}'\nEOF",
    "cat <<EOF | sh\np {}\nEOF",
    "cat >job.sh <<EOF\np {}\nEOF\nsh job.sh",
    "echo p {} | sh",
    "echo 'p {}' | (cd .; bash -e)",
    "{ echo p {}; } | cat | sh -s",
    "f() { sh; }; printf 'p %s' {} | f",
    "echo {} | while read -r x; do eval p $x; done",
    "echo {} | xargs -I@ sh -c 'p @'",
    "x={}; eval \"p $x\"",
    "x={}; sh -c \"p $x\"",
    "sh -c 'eval p $1' sh {}",
    "f() { eval p $1; }; f {}",
    "eval \"$(echo p {})\"",
    "q=\\'; sh -c \"p $q{}$q\"",
    "sh -c 'printf %s \"`p {}`\"'",
    "sh -c 'p \"${unset:-{}}\"'",
    "find . -maxdepth 0 -exec sh -c 'p {}' \\;",
    "find . -maxdepth 0 -exec true \\; -exec sh -c 'p {}' \\;",
    "ssh host p {}",
    "ssh -p 22 host \"p '{}'\"",
    "ssh host sh -c \"'p {}'\"",
    "ssh host <<EOF\np {}\nEOF",
    "srun ssh host p {}",
    "su me -c 'p {}'",
    "flock lock -c 'p {}'",
    "env -S 'p {}'",
    "$(command -v sh) -c 'p {}'",
    "r() { \"$@\"; }; r eval p {}",
    "echo p {} | bash -euso pipefail a",
    "exec <<EOF\np {}\nEOF\nsh",
    "sh -c '# {}\np {}'",
    "printf %s {} | xargs -0 sh -c 'eval p $0'",
    "perl -e 'print \"<{}>\"'",
    "awk 'BEGIN { printf \"%s\", \"<{}>\" }'",
    "echo a | sed 's|a|<{}>|' | head -c -1",
};

/* These compute with the argument. */
static const char *const number_forms[] = {
    "p $(( {} + 0 ))",          "p \"$(( 0 + $(( {} )) ))\"",   "n={}; p $((n))",
    "n={}; p $(($n))",          "p $(( $(echo {}) ))",          "cd . && sh -c 'p $(( {} ))'",
    "f() { p $(($1)); }; f {}", "head -c -1 <<E\n<$(({}))>\nE", "[ {} -eq 1 ] && p 1",
    "printf '<%d>' {}",
};

/* The same, in bash and zsh. */
static const char *const number_bash_forms[] = {
    "p $[{}]",
    "(( n = {} )); p $n",
    "let n={}; p $n",
    "let \"n = {}\"; p $n",
    "[[ {} -eq 1 ]] && p 1",
    "[[ 1 -le '{}' ]] && p 1",
    "n={}; [[ n -eq 1 ]] && p 1",
    "declare -i n={}; p $n",
    "typeset -i n; n={}; p $n",
    "x=01; p ${x:{}}",
    "x=12; p \"${x:0:{}}\"",
    "a=(1 1); p ${a[{}]}",
    "a[{}]=1; p 1",
    "a=([{}]=1); p 1",
    "for ((i = {}; i < 2; i++)); do p $i; done",
    "a=(1 1); unset 'a[{}]'; p 1",
    "test -v {}; p 1",
    "RANDOM={}; p 1",
    "[[ {} =~ (.*) ]]; n=${BASH_REMATCH[1]}; true $((n)); p 1",
    "true {}; true $(($_)); p 1",
    "read n <<<{}; p $((n))",
};

static const char *const fragments[] = {
    "$(touch x)",
    "`touch x`",
    ";touch x;",
    "\ntouch x\n",
    "a[$(touch x)]",
    "path[$(touch x)]",
    "'",
    "\"",
    "\\",
    " ",
    "\n",
    "\t",
    "EOF",
    "\nEOF\n",
    "EOF)",
    ")",
    "}",
    "{}",
    "#",
    "*",
    "~",
    "$HOME",
    "!",
    "&",
    "|",
    "2",
    "a,b",
    "\xc3\xa9",
    "\xff",
    "@",
};

static char *hostile_argument(GRand *random)
{
    GString *argument = g_string_new("");
    for (int left = g_rand_int_range(random, 0, 5); left > 0; left--)
        g_string_append(argument, fragments[g_rand_int_range(random, 0, G_N_ELEMENTS(fragments))]);
    return g_string_free(argument, false);
}

/* Nothing here reaches another machine or user: these stand in for the programs that would. */
static void make_programs(void)
{
    static const char *const programs[][2] = {
        {"bin/p", "printf '<%s>' \"$@\""},
        {"bin/ssh", "[ \"$1\" != -p ] || shift 2; shift; exec sh -c \"${*:-sh}\""},
        {"bin/su", "exec sh -c \"$3\""},
        {"bin/sudo", "shift 2; exec \"$@\""},
        {"bin/srun", "[ \"$1\" != -n ] || shift 2; exec \"$@\""},
        {"bin/watch", "shift 2; exec sh -c \"$*\""},
        {"bin/sbatch", "exec sh -c \"${1#--wrap=}\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autofree char *text = g_strdup_printf("#!/bin/sh\n%s\n", programs[i][1]);
        g_autofree char *path = scratch_file(programs[i][0], text);
        g_assert_cmpint(g_chmod(path, 0700), ==, 0);
    }
}

static char *run(const char *const *argv)
{
    g_autofree char *path = g_strdup_printf("PATH=%s/bin:%s", scratch_folder(), g_getenv("PATH"));
    g_autofree char *home = g_strconcat("HOME=", scratch_folder(), NULL);
    char *printed = NULL;
    g_assert_true(g_spawn_sync(scratch_folder(), (char **)argv,
                               (char **)WORDS(path, home, "SHELL=/bin/sh"),
                               G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                               NULL, &printed, NULL, NULL, NULL));
    return printed;
}

static void check(const char *const *words, const char *shell, const char *argument,
                  Promise promise)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Template) template = template_of(words, 1, shell, &error);
    g_assert_no_error(error);
    g_auto(GStrv) argv = template_fill_one(template, WORDS(argument), &error);
    if (!argv && promise == TAKES_ALL)
        g_error("%s: %s", command_line(words), error->message);
    if (!argv)
        return;
    g_autofree char *line = command_line((const char *const *)argv);
    g_autofree char *expected = g_strdup_printf("<%s>", argument);
    g_autofree char *trace = g_build_filename(scratch_folder(), "x", NULL);
    /* What --dry-run prints does the same in bash. */
    for (int is_dry = 0; is_dry <= g_str_equal(shell, "bash"); is_dry++) {
        g_autofree char *printed =
            run(is_dry ? WORDS("bash", "-c", line) : (const char *const *)argv);
        if (g_file_test(trace, G_FILE_TEST_EXISTS))
            g_error("%s ran the argument: %s", shell, line);
        if (promise != TAKES_NUMBERS && !g_str_equal(printed, expected))
            g_error("%s printed %s for: %s", shell, printed, line);
    }
}

static void check_words(const char *const *words, const char *shell, Promise promise, GRand *random)
{
    check(words, shell, promise == TAKES_NUMBERS ? "1" : "dir/a-1.txt", TAKES_ALL);
    check(words, shell,
          promise == TAKES_NUMBERS ? "path[$(touch x)]" : "it's $(touch x) \"`touch x`", promise);
    for (int round = 0; round < (g_test_thorough() ? 40 : 2); round++) {
        g_autofree char *argument = hostile_argument(random);
        check(words, shell, argument, promise);
    }
}

static void check_forms(const char *const *forms, size_t count, const char *const *shells,
                        Promise promise)
{
    make_programs();
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (; *shells; shells++) {
        g_autofree char *path = g_find_program_in_path(*shells);
        g_assert_true(path || g_str_equal(*shells, "zsh"));
        for (size_t i = 0; path && i < count; i++)
            check_words(WORDS(forms[i]), *shells, promise, random);
    }
}

#define CHECK_FORMS(forms, shells, promise) check_forms(forms, G_N_ELEMENTS(forms), shells, promise)

static void an_argument_comes_out_whole(void)
{
    CHECK_FORMS(literal_forms, WORDS("dash", "bash", "zsh"), TAKES_ALL);
    CHECK_FORMS(literal_bash_forms, WORDS("bash", "zsh"), TAKES_ALL);
}

static void text_that_is_evaluated_again_is_whole_or_refused(void)
{
    CHECK_FORMS(evaluated_forms, WORDS("dash", "bash", "zsh"), TAKES_PLAIN);
}

static void arithmetic_takes_numbers_and_runs_nothing(void)
{
    CHECK_FORMS(number_forms, WORDS("dash", "bash", "zsh"), TAKES_NUMBERS);
    CHECK_FORMS(number_bash_forms, WORDS("bash", "zsh"), TAKES_NUMBERS);
}

static void separate_words_are_followed_too(void)
{
    const char *const *literal[] = {
        WORDS("sh", "-c", "sh -c 'p {}'"),
        WORDS("timeout", "60", "bash", "-c", "# it's\np {}"),
        WORDS("srun", "-n", "1", "sudo", "-u", "me", "sh", "-c", "eval p {}"),
        WORDS("watch", "-n", "1", "p", "{}"),
        WORDS("sbatch", "--wrap=p {}"),
        WORDS("flock", "lock", "sh", "-c", "p {}"),
        WORDS("sh", "-c", "p \"$1\"", "sh"),
        WORDS("perl", "-e", "print \"<$ARGV[0]>\"", "--"),
    };
    const char *const *evaluated[] = {
        WORDS("ssh", "host", "p", "{}"),
        WORDS("ssh", "host", "p"),
        WORDS("env", "A=1", "ssh", "host", "cd . && p \"{}\""),
        WORDS("su", "me", "-c", "p {}"),
        WORDS("flock", "lock", "-c", "p {}"),
        WORDS("xargs", "-I_", "-a", "/proc/sys/kernel/ostype", "sh", "-c", "p {}"),
        WORDS("env", "A={}", "sh", "-c", "eval p $A"),
        WORDS("sh", "-c", "eval p $0"),
        WORDS("perl", "-we", "print '<{}>'"),
    };
    make_programs();
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (size_t i = 0; i < G_N_ELEMENTS(literal); i++)
        check_words(literal[i], "bash", TAKES_ALL, random);
    for (size_t i = 0; i < G_N_ELEMENTS(evaluated); i++)
        check_words(evaluated[i], "bash", TAKES_PLAIN, random);
    check_words(WORDS("bash", "-c", "p $(( $1 ))", "bash", "{}"), "bash", TAKES_NUMBERS, random);
}

/* Puts the script inside another that runs it. */
static char *nest(const char *script, int level, GRand *random)
{
    static const char *const runners[] = {"sh -c", "bash -c", "eval", "ssh host",
                                          "echo 1 | xargs sh -c"};
    const char *runner = runners[g_rand_int_range(random, 0, G_N_ELEMENTS(runners))];
    g_autofree char *quoted = g_shell_quote(script);
    g_autoptr(GString) escaped = g_string_new(script);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "$", "\\$", 0);
    g_string_replace(escaped, "`", "\\`", 0);
    switch (g_rand_int_range(random, 0, 6)) {
    case 0:
        return g_strdup_printf("sh <<'END%d'\n%s\nEND%d", level, script, level);
    case 1:
        return g_strdup_printf("bash <<END%d\n%s\nEND%d", level, escaped->str, level);
    case 2:
        return g_strdup_printf("printf %%s \"$( %s\n)\"", script);
    case 3:
        g_string_replace(escaped, "\"", "\\\"", 0);
        return g_strdup_printf("%s \"%s\"", runner, escaped->str);
    default:
        return g_strdup_printf("%s %s", runner, quoted);
    }
}

static void forms_nest_to_any_depth(void)
{
    make_programs();
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < (g_test_thorough() ? 4000 : 200); round++) {
        const char *form = literal_forms[g_rand_int_range(random, 0, G_N_ELEMENTS(literal_forms))];
        if (!strstr(form, "{}"))
            continue;
        g_autofree char *script = g_strdup(form);
        for (int level = g_rand_int_range(random, 1, 4); level > 0; level--) {
            g_autofree char *inner = script;
            script = nest(inner, level, random);
        }
        g_autofree char *argument = hostile_argument(random);
        check(WORDS(script), round % 2 ? "dash" : "bash", argument, TAKES_PLAIN);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(an_argument_comes_out_whole);
    ADD_TEST(text_that_is_evaluated_again_is_whole_or_refused);
    ADD_TEST(arithmetic_takes_numbers_and_runs_nothing);
    ADD_TEST(separate_words_are_followed_too);
    ADD_TEST(forms_nest_to_any_depth);
    return g_test_run();
}
