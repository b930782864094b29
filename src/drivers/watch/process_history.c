#include "drivers/watch/process_history.h"

#include "base/hash.h"
#include "core/runtime/remaining.h"
#include "drivers/learn/stores.h"
#include "drivers/watch/backtest.h"
#include "io/store/models.h"
#include "io/store/watched.h"
#include <math.h>

/* The cache is emptied past this many runs. A judgement: they take a few MB. */
#define MOST_CACHED_RUNS 4096

typedef struct {
    GArray *runs; /* Watched */
    double tail;  /* NAN until it is asked for */
} ProgramRuns;

struct ProcessHistory {
    const Home *home;
    Store *store;
    char *trouble;
    Learner *learner;
    GHashTable *groups; /* ProgramRuns, by a hash of user, name and program */
    size_t cached_runs;
};

static void program_runs_destroy(void *group)
{
    g_array_unref(((ProgramRuns *)group)->runs);
    g_free(group);
}

static void note(ProcessHistory *history, GError *error)
{
    g_free(history->trouble);
    history->trouble = error ? g_strdup(error->message) : NULL;
    g_clear_error(&error);
}

static bool open_store(ProcessHistory *history, GError **error)
{
    if (!history->store) {
        history->store = stores_open(history->home, STORE_WATCHED, STORE_WRITER, 0, error);
        history->learner = history->learner ? history->learner : g_new(Learner, 1);
        stores_load_learner(history->store, history->learner);
    }
    return history->store != NULL;
}

ProcessHistory *process_history_open(const Home *home)
{
    ProcessHistory *history = g_new(ProcessHistory, 1);
    *history = (ProcessHistory){
        .home = home,
        .groups = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, program_runs_destroy)};
    g_autofree char *path = home_short_path(home, HOME_WATCHED);
    GError *error = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !open_store(history, &error))
        note(history, error);
    return history;
}

void process_history_destroy(ProcessHistory *history)
{
    if (!history)
        return;
    g_hash_table_unref(history->groups);
    store_destroy(history->store);
    g_free(history->learner);
    g_free(history->trouble);
    g_free(history);
}

const char *process_history_trouble(const ProcessHistory *history)
{
    return history->trouble;
}

WatchRules process_history_rules(ProcessHistory *history)
{
    return history->store ? store_watch_rules(history->store) : WATCH_DEFAULT_RULES;
}

bool process_history_save_rules(ProcessHistory *history, const WatchRules *rules, GError **error)
{
    if (!open_store(history, error))
        return false;
    store_begin(history->store, true);
    store_save_watch_rules(history->store, rules);
    if (!store_commit(history->store, error))
        return false;
    note(history, NULL);
    return true;
}

void process_history_trim(ProcessHistory *history)
{
    g_hash_table_remove_all(history->groups);
    history->cached_runs = 0;
}

static ProgramRuns *group_of(ProcessHistory *history, const Watched *process)
{
    uint64_t hash = hash_number((uint64_t)hash_text(process->name), (uint64_t)process->user);
    int64_t key = hash_key(hash_number(hash, (uint64_t)process->run.signature.key[MATCH_PROGRAM]));
    ProgramRuns *group = g_hash_table_lookup(history->groups, &key);
    if (group)
        return group;
    if (history->cached_runs > MOST_CACHED_RUNS)
        process_history_trim(history);
    group = g_new(ProgramRuns, 1);
    *group = (ProgramRuns){store_watched_like(history->store, process), NAN};
    history->cached_runs += group->runs->len + 1;
    g_hash_table_insert(history->groups, g_memdup2(&key, sizeof key), group);
    GError *error = NULL;
    if (!store_check(history->store, &error))
        note(history, error);
    return group;
}

WatchedRuns process_history_like(ProcessHistory *history, const Watched *process)
{
    if (!history->store)
        return (WatchedRuns){0};
    const GArray *runs = group_of(history, process)->runs;
    return (WatchedRuns){(const Watched *)runs->data, runs->len};
}

double process_history_tail(ProcessHistory *history, const Watched *process)
{
    if (!history->store)
        return backtest_tail(NULL, process, (WatchedRuns){0});
    ProgramRuns *group = group_of(history, process);
    if (isnan(group->tail))
        group->tail =
            backtest_tail(history->learner, process, process_history_like(history, process));
    return group->tail;
}

const Learner *process_history_learner(const ProcessHistory *history)
{
    return history->learner;
}

void process_history_add(ProcessHistory *history, const Watched *ended)
{
    if (!history->store || !watched_is_sound(ended))
        return;
    remaining_learn(history->learner, ended, process_history_like(history, ended));
    process_history_trim(history);
    store_begin(history->store, false);
    store_add_watched(history->store, ended);
    stores_save_learner(history->store, history->learner);
    GError *error = NULL;
    store_commit(history->store, &error);
    note(history, error);
}

int64_t process_history_count(ProcessHistory *history)
{
    return history->store ? store_count_watched(history->store) : 0;
}

bool process_history_forget(ProcessHistory *history, double ended_before, int64_t *count,
                            GError **error)
{
    if (!history->store)
        return true;
    process_history_trim(history);
    store_begin(history->store, true);
    int64_t gone = store_forget_watched(history->store, ended_before);
    if (!process_history_count(history)) {
        store_forget_models(history->store);
        learner_init(history->learner);
    }
    if (!store_commit(history->store, error))
        return false;
    *count += gone;
    store_scrub(history->store);
    return true;
}
