#include "base/signature.h"
#include "check.h"

static double file_size(const char *directory G_GNUC_UNUSED, const char *path)
{
    return g_str_equal(path, "big") ? 1000 : NAN;
}

static Signature kind_of(const char *script)
{
    return signature_of_command(WORDS("/bin/sh", "-c", script), "/", file_size);
}

static void the_program_is_seen_through_what_wraps_it(void)
{
    const char *const cases[][2] = {
        {"nice -n 5 timeout -s KILL 10m /usr/bin/xz -9 a", "xz"},
        {"env A=1 python3.11 -u train.py --lr 0.1", "train.py"},
        {"python -m pytest", "pytest"},
        {"python -c 'print(1)'", "python"},
        {"java -Xmx2g -jar lib/tool.jar", "tool.jar"},
        {"conda run -n base Rscript fit.R", "fit.R"},
        {"cd /data && sort a | uniq -c > b; echo done", "sort+uniq"},
        {"bash -eo pipefail -c 'taskset -c 0-3 make'", "make"},
        {"for i in 1 2; do gzip $i; done", "gzip"},
        {"echo hello", "echo"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Signature signature = kind_of(cases[i][0]);
        g_assert_cmpstr(signature.program, ==, cases[i][1]);
    }
}

static void match_level_has_levels(void)
{
    const struct {
        const char *a, *b;
        MatchLevel closest;
    } cases[] = {
        {"xz -9 a.txt", "nice xz  -9 'a.txt'", MATCH_EXACT},
        {"xz -9 a.txt > out", "xz -9 big >other", MATCH_SETTINGS},
        {"sim --in=a/b", "sim --in=c.csv", MATCH_SETTINGS},
        {"xz -9 a.txt", "xz -1 b.txt", MATCH_SHAPE},
        {"THREADS=1 sim", "THREADS=8 sim", MATCH_SHAPE},
        {"xz -9 a.txt", "xz -d a.txt", MATCH_PROGRAM},
        {"python a.py", "python b.py", MATCH_LEVELS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Signature a = kind_of(cases[i].a), b = kind_of(cases[i].b);
        for (MatchLevel level = 0; level < MATCH_LEVELS; level++)
            g_assert_cmpint(a.key[level] == b.key[level], ==, level >= cases[i].closest);
    }
    Signature direct = signature_of_command(WORDS("xz", "-9"), "/", file_size);
    g_assert_cmpint(direct.key[MATCH_EXACT], ==, kind_of("xz -9").key[MATCH_EXACT]);
}

static void sizes_are_amounts_and_files_but_not_names(void)
{
    Signature signature = kind_of("sim -n12 --buffer 2K sample7 --seed 99 big > big");
    g_assert_cmpfloat(signature.sizes[0], ==, 12);
    g_assert_cmpfloat(signature.sizes[1], ==, 2000);
    g_assert_cmpfloat(signature.sizes[2], ==, 1000);
    g_assert_true(isnan(signature.sizes[3]));
}

/* Keys are stored, so a change here forgets what users' machines have learned. */
static void keys_are_stable(void)
{
    g_assert_cmpint(kind_of("xz -9 a.txt").key[MATCH_SHAPE], ==, 6902185767508269101);
}

static void closer_match_level_implies_wider_on_any_text(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < 20000; i++) {
        g_autofree char *first = random_text(random, "ab1. ='\"\\;>&#/-", 6);
        g_autofree char *second = random_text(random, "ab1. ='\"\\;>&#/-", 6);
        Signature a = kind_of(first), b = kind_of(second);
        for (MatchLevel level = 1; level < MATCH_LEVELS; level++)
            if (a.key[level - 1] == b.key[level - 1] && a.key[level] != b.key[level])
                g_error("[%s] and [%s] part at level %d", first, second, level);
    }
}

static void no_key_tells_the_later_digits_of_a_number(void)
{
    const char *const forms[] = {"unlock --pin %d", "PIN=%d unlock", "unlock -p%d", "get ann:%dK"};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        Signature kinds[3];
        for (int place = 0; place < 3; place++) {
            g_autofree char *line = g_strdup_printf(forms[i], (int[]){4821, 4763, 4921}[place]);
            kinds[place] = kind_of(line);
        }
        g_assert_cmpmem(kinds[0].key, sizeof kinds->key, kinds[1].key, sizeof kinds->key);
        g_assert_cmpfloat(kinds[0].sizes[0], ==, kinds[1].sizes[0]);
        g_assert_cmpint(kinds[0].key[MATCH_SETTINGS], !=, kinds[2].key[MATCH_SETTINGS]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_program_is_seen_through_what_wraps_it);
    ADD_TEST(match_level_has_levels);
    ADD_TEST(sizes_are_amounts_and_files_but_not_names);
    ADD_TEST(keys_are_stable);
    ADD_TEST(closer_match_level_implies_wider_on_any_text);
    ADD_TEST(no_key_tells_the_later_digits_of_a_number);
    return g_test_run();
}
