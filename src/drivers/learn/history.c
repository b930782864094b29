#include "drivers/learn/history.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "io/store/logged.h"
#include "io/store/models.h"
#include "io/store/runs.h"

/* The cache is emptied past this many commands. A judgement: it then holds tens of MB at most. */
#define MOST_CACHED 4096
/* Runs are saved once they are this many, or ran this long in all. A judgement: brief jobs then
 * share a commit, and a crash loses little. */
#define MOST_UNSAVED 64
#define MOST_UNSAVED_SECONDS 1.0
/* Imported jobs that one step erases, in about a tenth of a second. */
#define MOST_FORGOTTEN 5000
/* Briefer runs do not train the learner. A judgement: they mostly time the start of a process, and
 * come by the thousand. */
#define SHORTEST_EXAMPLE 0.05

/* The runs with one key at one match level. */
typedef struct {
    int64_t key;
    GArray *runs;                  /* newest first */
    GArray *imported;              /* Timing */
    SlowdownStats *slowdown_stats; /* NULL until asked for */
    int64_t peak_kept;             /* the runs that the oldest has outlasted, for its peak memory */
} RunGroup;

struct History {
    const Home *home;
    Store *store;
    Store *accounting;
    bool has_tried_accounting;
    Learner learner;
    int64_t saved_examples;
    GHashTable *groups[MATCH_LEVELS];
    GArray *unsaved;
};

static void group_destroy(void *data)
{
    RunGroup *group = data;
    g_array_unref(group->runs);
    g_clear_pointer(&group->imported, g_array_unref);
    g_free(group->slowdown_stats);
    g_free(group);
}

History *history_new(const Home *home, Store *store)
{
    History *history = g_new(History, 1);
    *history =
        (History){.home = home, .store = store, .unsaved = g_array_new(false, false, sizeof(Run))};
    stores_load_learner(store, &history->learner);
    history->saved_examples = history->learner.scorer.examples;
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++)
        history->groups[level] =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, group_destroy);
    return history;
}

void history_destroy(History *history)
{
    if (!history)
        return;
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++)
        g_hash_table_unref(history->groups[level]);
    g_array_unref(history->unsaved);
    store_destroy(history->accounting);
    g_free(history);
}

/* The queue must not wait for an import, so a store that is locked or unreadable is skipped. */
static GArray *imported_timings(History *history, MatchLevel level, int64_t key)
{
    if (!history->has_tried_accounting)
        history->accounting = stores_open(history->home, STORE_ACCOUNTING, STORE_READER, 0, NULL);
    history->has_tried_accounting = true;
    return history->accounting ? store_like_timings(history->accounting, level, key) : NULL;
}

static RunGroup *group_of(History *history, const Signature *signature, MatchLevel level)
{
    RunGroup *group = g_hash_table_lookup(history->groups[level], &signature->key[level]);
    if (!group) {
        group = g_new0(RunGroup, 1);
        group->key = signature->key[level];
        group->runs = history->store ? store_like_runs(history->store, level, group->key)
                                     : g_array_new(false, false, sizeof(Run));
        group->imported = imported_timings(history, level, group->key);
        g_hash_table_insert(history->groups[level], &group->key, group);
    }
    return group;
}

void history_add_similar_runs(History *history, const Signature *signature,
                              SimilarRuns *similar_runs)
{
    if (g_hash_table_size(history->groups[MATCH_EXACT]) > MOST_CACHED)
        history_trim(history);
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
        const GArray *runs = group_of(history, signature, level)->runs;
        SimilarRuns *found = &similar_runs[level];
        /* The last place is for the oldest run, which may have been kept for its peak. */
        for (guint i = 0; i < runs->len && found->count < MOST_SIMILAR_RUNS; i++, found->count++)
            found->runs[found->count] =
                &g_array_index(runs, Run, found->count + 1 < MOST_SIMILAR_RUNS ? i : runs->len - 1);
    }
}

static SlowdownStats *slowdown_stats_of(History *history, const Signature *signature,
                                        MatchLevel level)
{
    RunGroup *group = group_of(history, signature, level);
    if (!group->slowdown_stats) {
        group->slowdown_stats = g_new(SlowdownStats, 1);
        *group->slowdown_stats = store_slowdown_stats(history->store, level, group->key);
    }
    return group->slowdown_stats;
}

const SlowdownStats *history_slowdown_stats(History *history, const Signature *signature,
                                            MatchLevel level)
{
    return slowdown_stats_of(history, signature, level);
}

Ramp *history_ramp(History *history, const Signature *signature)
{
    return &slowdown_stats_of(history, signature, RAMP_LEVEL)->ramp;
}

static void gather_timings(const RunGroup *group, Timings *timings)
{
    timings->count = 0;
    for (guint i = 0; i < group->runs->len; i++) {
        const Run *run = &g_array_index(group->runs, Run, i);
        timings_add(timings, &(Timing){run->signature, run->ended, run->profile.seconds,
                                       run->outcome != RUN_COMPLETE});
    }
    for (guint i = 0; group->imported && i < group->imported->len; i++)
        timings_add(timings, &g_array_index(group->imported, Timing, i));
}

Duration history_duration(History *history, const Signature *signature, double now,
                          CommandEvidence *evidence)
{
    CommandEvidence own;
    evidence = evidence ? evidence : &own;
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++)
        gather_timings(group_of(history, signature, level), &evidence->like[level]);
    return commands_predict(&history->learner, signature, now, evidence);
}

const Learner *history_learner(const History *history)
{
    return &history->learner;
}

/* The oldest run makes way, unless it had the highest peak and is not yet due to be forgotten. */
static void add_run(RunGroup *group, const Run *run)
{
    GArray *runs = g_array_prepend_vals(group->runs, run, 1);
    if (runs->len <= MOST_SIMILAR_RUNS)
        return;
    guint oldest = runs->len - 1;
    bool stays = ++group->peak_kept < STORE_PEAK_RUNS;
    for (guint i = 0; i < oldest; i++)
        stays &=
            g_array_index(runs, Run, i).peak_memory < g_array_index(runs, Run, oldest).peak_memory;
    group->peak_kept = stays ? group->peak_kept : 0;
    g_array_remove_index(runs, stays ? oldest - 1 : oldest);
}

void history_learn(History *history, const Run *run, const double concurrency[MATCH_LEVELS])
{
    if (run->outcome == RUN_COMPLETE && run->profile.seconds >= SHORTEST_EXAMPLE) {
        CommandEvidence evidence;
        Duration duration = history_duration(history, &run->signature, run->ended, &evidence);
        learner_learn(&history->learner, &evidence.candidates, &duration, run->profile.seconds);
    }
    g_array_append_vals(history->unsaved, run, 1);
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
        add_run(group_of(history, &run->signature, level), run);
        if (!isnan(concurrency[level]))
            slowdown_stats_learn(slowdown_stats_of(history, &run->signature, level),
                                 concurrency[level], run->profile.seconds);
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
    if (history->learner.scorer.examples != history->saved_examples)
        stores_save_learner(history->store, &history->learner);
    for (guint i = 0; i < history->unsaved->len; i++)
        store_add_run(history->store, &g_array_index(history->unsaved, Run, i));
    /* Each group is written once, with the time of its newest run. */
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    for (guint i = history->unsaved->len; i-- > 0;) {
        const Run *run = &g_array_index(history->unsaved, Run, i);
        for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
            const RunGroup *group = group_of(history, &run->signature, level);
            if (group->slowdown_stats && (group->slowdown_stats->runs || level == RAMP_LEVEL) &&
                g_hash_table_add(written, (void *)group))
                store_save_slowdown_stats(history->store, level, group->key, group->slowdown_stats,
                                          run->ended);
        }
    }
}

void history_saved(History *history)
{
    g_array_set_size(history->unsaved, 0);
    history->saved_examples = history->learner.scorer.examples;
}

void history_trim(History *history)
{
    for (MatchLevel level = 0; level < MATCH_LEVELS && !history->unsaved->len; level++)
        g_hash_table_remove_all(history->groups[level]);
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
