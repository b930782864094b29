#include "base/compile.h"

#include "check.h"

static double size_of(const char *directory G_GNUC_UNUSED, const char *path)
{
    return strstr(path, "missing") ? NAN : strstr(path, "big") ? 1e6 : 2000;
}

static char *recognise(const char *line, Signature *signature)
{
    g_auto(GStrv) words = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
    return compile_recognise((const char *const *)words, "/p", size_of, signature);
}

static MatchLevel closest_match(const char *first, const char *second)
{
    Signature a, b;
    g_autofree char *one = recognise(first, &a), *other = recognise(second, &b);
    g_assert_true(one && other);
    MatchLevel level = 0;
    while (level < MATCH_LEVELS && a.key[level] != b.key[level])
        level++;
    return level;
}

static void a_compile_is_like_those_of_its_file_and_then_of_its_size(void)
{
    const struct {
        const char *command;
        MatchLevel level;
    } cases[] = {
        {"g++ -O2 -DPIN=1234 -I x -c -o other.o ./a.cc", MATCH_EXACT},
        {"ccache /usr/bin/x86_64-linux-gnu-g++-12 -O2 -include b.cc -c /p/a.cc", MATCH_EXACT},
        {"sh -c 'cd sub && c++ -O2 -MF a.d -c ../a.cc && mv a.d b.d'", MATCH_EXACT},
        {"clang++ -O0 -g -c a.cc", MATCH_SETTINGS},
        {"g++ -O2 -c b.cpp", MATCH_SHAPE},
        {"g++ -O2 -c big.cc", MATCH_PROGRAM},
        {"gcc -O2 -c a.c", MATCH_LEVELS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(closest_match("g++ -O2 -c a.cc", cases[i].command), ==, cases[i].level);
}

static void other_commands_are_no_compiles(void)
{
    const char *const lines[] = {"g++ a.o b.o -o a",
                                 "g++ -E a.cc",
                                 "g++ -c a.cc b.cc",
                                 "cp a.cc b.txt",
                                 "cc -c missing.c",
                                 "rustc -vV",
                                 "sh -c 'cc -c a.c; cc -c b.c'",
                                 "cc",
                                 "sh -c cd"};
    Signature signature;
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        g_assert_null(recognise(lines[i], &signature));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_compile_is_like_those_of_its_file_and_then_of_its_size);
    ADD_TEST(other_commands_are_no_compiles);
    return g_test_run();
}
