#include "drivers/learn/history.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "io/store/logged.h"
#include "io/store/models.h"
#include "io/store/runs.h"

#define MOST_CACHED 4096
#define MOST_UNSAVED 64
/* Imported jobs that one step erases, in about a tenth of a second. */
#define MOST_FORGOTTEN 5000
#define MOST_UNSAVED_SECONDS 1.0
/* Briefer runs are mostly the noise of starting a process, and come by the thousand. */
#define SHORTEST_LESSON 0.05

typedef struct {
    int64_t key;
    GArray *runs;                  /* newest first */
    GArray *imported;              /* Timing */
    SlowdownStats *slowdown_stats; /* NULL until asked for */
} Family;

struct History {
    const Home *home;
    Store *store;
    Store *accounting;
    bool has_tried_accounting;
    Learner learner;
    int64_t saved_lessons;
    GHashTable *families[MATCH_LEVELS];
    GArray *unsaved;
};

static void family_destroy(void *data)
{
    Family *family = data;
    g_array_unref(family->runs);
    g_clear_pointer(&family->imported, g_array_unref);
    g_free(family->slowdown_stats);
    g_free(family);
}

History *history_new(const Home *home, Store *store)
{
    History *history = g_new(History, 1);
    *history =
        (History){.home = home, .store = store, .unsaved = g_array_new(false, false, sizeof(Run))};
    stores_load_learner(store, &history->learner);
    history->saved_lessons = history->learner.scorer.lessons;
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++)
        history->families[level] =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, family_destroy);
    return history;
}

void history_destroy(History *history)
{
    if (!history)
        return;
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++)
        g_hash_table_unref(history->families[level]);
    g_array_unref(history->unsaved);
    store_destroy(history->accounting);
    g_free(history);
}

/* The queue never waits for an import, and does without what it cannot read. */
static GArray *imported_timings(History *history, MatchLevel level, int64_t key)
{
    if (!history->has_tried_accounting)
        history->accounting = stores_open(history->home, STORE_ACCOUNTING, STORE_READER, 0, NULL);
    history->has_tried_accounting = true;
    return history->accounting ? store_like_timings(history->accounting, level, key) : NULL;
}

static Family *family_of(History *history, const Signature *signature, MatchLevel level)
{
    Family *family = g_hash_table_lookup(history->families[level], &signature->key[level]);
    if (!family) {
        family = g_new0(Family, 1);
        family->key = signature->key[level];
        family->runs = history->store ? store_like_runs(history->store, level, family->key)
                                      : g_array_new(false, false, sizeof(Run));
        family->imported = imported_timings(history, level, family->key);
        g_hash_table_insert(history->families[level], &family->key, family);
    }
    return family;
}

void history_add_similar_runs(History *history, const Signature *signature,
                              SimilarRuns *similar_runs)
{
    if (g_hash_table_size(history->families[MATCH_EXACT]) > MOST_CACHED)
        history_trim(history);
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
        const GArray *runs = family_of(history, signature, level)->runs;
        for (guint i = 0; i < runs->len && similar_runs[level].count < MOST_SIMILAR_RUNS; i++)
            similar_runs[level].runs[similar_runs[level].count++] = &g_array_index(runs, Run, i);
    }
}

static SlowdownStats *slowdown_stats_of(History *history, const Signature *signature,
                                        MatchLevel level)
{
    Family *family = family_of(history, signature, level);
    if (!family->slowdown_stats) {
        family->slowdown_stats = g_new(SlowdownStats, 1);
        *family->slowdown_stats = store_slowdown_stats(history->store, level, family->key);
    }
    return family->slowdown_stats;
}

const SlowdownStats *history_slowdown_stats(History *history, const Signature *signature,
                                            MatchLevel level)
{
    return slowdown_stats_of(history, signature, level);
}

static void gather_timings(const Family *family, Timings *timings)
{
    timings->count = 0;
    for (guint i = 0; i < family->runs->len; i++) {
        const Run *run = &g_array_index(family->runs, Run, i);
        timings_add(timings, &(Timing){run->signature, run->ended, run->profile.seconds,
                                       run->outcome != RUN_COMPLETE});
    }
    for (guint i = 0; family->imported && i < family->imported->len; i++)
        timings_add(timings, &g_array_index(family->imported, Timing, i));
}

Duration history_duration(History *history, const Signature *signature, double now,
                          Grounds *grounds)
{
    Grounds own;
    grounds = grounds ? grounds : &own;
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++)
        gather_timings(family_of(history, signature, level), &grounds->like[level]);
    CommandEvidence *gathered = &grounds->gathered;
    commands_gather(gathered, signature, grounds->like, now);
    return learner_predict(&history->learner, &gathered->ask, &gathered->evidence, &grounds->lesson,
                           &grounds->chosen);
}

const Learner *history_learner(const History *history)
{
    return &history->learner;
}

static void teach(History *history, const Run *run)
{
    Grounds grounds;
    Duration duration = history_duration(history, &run->signature, run->ended, &grounds);
    if (!duration.is_known)
        return;
    learner_calibrate(&history->learner, learner_range(&history->learner, &duration),
                      run->profile.seconds);
    learner_learn(&history->learner, &grounds.lesson, run->profile.seconds);
}

void history_learn(History *history, const Run *run, const double crowds[MATCH_LEVELS])
{
    if (run->outcome == RUN_COMPLETE && run->profile.seconds >= SHORTEST_LESSON)
        teach(history, run);
    g_array_append_vals(history->unsaved, run, 1);
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
        GArray *runs = family_of(history, &run->signature, level)->runs;
        g_array_prepend_vals(g_array_set_size(runs, MIN(runs->len, MOST_SIMILAR_RUNS - 1)), run, 1);
        if (!isnan(crowds[level]))
            slowdown_stats_learn(slowdown_stats_of(history, &run->signature, level), crowds[level],
                                 run->profile.seconds);
    }
}

bool history_is_due(const History *history)
{
    double seconds = 0;
    for (guint i = 0; i < history->unsaved->len; i++)
        seconds += g_array_index(history->unsaved, Run, i).profile.seconds;
    return history->unsaved->len >= MOST_UNSAVED || seconds >= MOST_UNSAVED_SECONDS;
}

void history_save(History *history)
{
    if (history->learner.scorer.lessons != history->saved_lessons)
        stores_save_learner(history->store, &history->learner);
    for (guint i = 0; i < history->unsaved->len; i++) {
        const Run *run = &g_array_index(history->unsaved, Run, i);
        store_add_run(history->store, run);
        for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
            const Family *family = family_of(history, &run->signature, level);
            if (family->slowdown_stats && family->slowdown_stats->runs)
                store_save_slowdown_stats(history->store, level, family->key,
                                          family->slowdown_stats, run->ended);
        }
    }
}

void history_saved(History *history)
{
    g_array_set_size(history->unsaved, 0);
    history->saved_lessons = history->learner.scorer.lessons;
}

void history_trim(History *history)
{
    for (MatchLevel level = 0; level < MATCH_LEVELS && !history->unsaved->len; level++)
        g_hash_table_remove_all(history->families[level]);
    g_clear_pointer(&history->accounting, store_destroy);
    history->has_tried_accounting = false;
}

bool history_forget(History *history, int64_t *count, bool *more, GError **error)
{
    learner_init(&history->learner);
    store_forget_models(history->store);
    const char *const models[] = {HOME_MODEL, HOME_REPORTED_MODEL};
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autofree char *model = home_short_path(history->home, models[i]);
        if (unlink(model) && errno != ENOENT)
            return error_system(error, "cannot remove %s/%s", home_path(history->home), models[i]);
    }
    g_autofree char *path = home_short_path(history->home, HOME_ACCOUNTING);
    if (!store_check(history->store, error))
        return false;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(Store) accounting =
        stores_open(history->home, STORE_ACCOUNTING, STORE_WRITER, 0, error);
    if (!accounting)
        return false;
    store_begin(accounting, true);
    *more = store_forget_logged(accounting, MOST_FORGOTTEN, count);
    if (!store_commit(accounting, error))
        return false;
    store_scrub(accounting);
    return true;
}
