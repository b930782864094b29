#pragma once

/* What the unit tests share. Property tests draw from a fixed seed. */

#include <ftw.h>
#include <glib.h>
#include <glib/gstdio.h>
#include <math.h>

#include "base/run.h"

#define SEED 20170601
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define ADD_TEST(function) g_test_add_func("/" #function, function)

#define assert_between(value, low, high)                                                           \
    do {                                                                                           \
        g_assert_cmpfloat(value, >=, low);                                                         \
        g_assert_cmpfloat(value, <=, high);                                                        \
    } while (0)

static inline void assert_mentions(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        g_error("'%s' does not mention '%s'", text ? text : "", part);
}

/* Also clears the error. */
static inline void assert_refused(GError **error, const char *part)
{
    assert_mentions(*error ? (*error)->message : NULL, part);
    g_clear_error(error);
}

static inline int remove_entry(const char *path, const struct stat *info G_GNUC_UNUSED,
                               int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    return g_remove(path);
}

static inline void remove_folder(void *folder)
{
    nftw(*(char **)folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    g_clear_pointer((char **)folder, g_free);
}

/* It goes when the test ends. */
static inline const char *scratch_folder(void)
{
    static char *folder;
    if (!folder) {
        folder = g_dir_make_tmp("brim-test-XXXXXX", NULL);
        g_test_queue_destroy(remove_folder, &folder);
    }
    return folder;
}

/* A file in that folder. NULL text writes nothing. */
static inline char *scratch_file(const char *name, const char *text)
{
    char *path = g_build_filename(scratch_folder(), name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    g_assert_true(!text || g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT,
                                                    0600, NULL));
    return path;
}

static inline char *random_text(GRand *random, const char *alphabet, int most)
{
    int length = g_rand_int_range(random, 0, most + 1);
    char *text = g_malloc0((size_t)length + 1);
    for (int i = 0; i < length; i++)
        text[i] = alphabet[g_rand_int_range(random, 0, (int)strlen(alphabet))];
    return text;
}

static inline Run steady_run(double seconds, double cores)
{
    Run run = {.outcome = RUN_COMPLETE};
    profile_add(&run.profile, seconds, cores);
    return run;
}

/* Makes the runs a job's kin from this level on. */
static inline void set_similar_runs(SimilarRuns *similar_runs, MatchLevel first, const Run *runs,
                                    size_t count)
{
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
        similar_runs[level].count = level < first ? 0 : count;
        for (size_t i = 0; i < similar_runs[level].count; i++)
            similar_runs[level].runs[i] = &runs[i];
    }
}
