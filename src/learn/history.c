#include "learn/history.h"

#include <math.h>

#include "store/runs.h"

#define MOST_CACHED 4096
#define MOST_UNSAVED 64
#define MOST_UNSAVED_SECONDS 1.0

typedef struct {
    int64_t key;
    GArray *runs;       /* newest first */
    Crowding *crowding; /* NULL until asked for */
} Family;

struct History {
    Store *store;
    GHashTable *families[LIKE_LEVELS];
    GArray *unsaved;
};

static void family_destroy(void *data)
{
    Family *family = data;
    g_array_unref(family->runs);
    g_free(family->crowding);
    g_free(family);
}

History *history_new(Store *store)
{
    History *history = g_new(History, 1);
    *history = (History){.store = store, .unsaved = g_array_new(false, false, sizeof(Run))};
    for (Likeness level = 0; level < LIKE_LEVELS; level++)
        history->families[level] =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, family_destroy);
    return history;
}

void history_destroy(History *history)
{
    if (!history)
        return;
    for (Likeness level = 0; level < LIKE_LEVELS; level++)
        g_hash_table_unref(history->families[level]);
    g_array_unref(history->unsaved);
    g_free(history);
}

static Family *family_of(History *history, const Kind *kind, Likeness level)
{
    Family *family = g_hash_table_lookup(history->families[level], &kind->key[level]);
    if (!family) {
        family = g_new0(Family, 1);
        family->key = kind->key[level];
        family->runs = store_like_runs(history->store, level, family->key);
        g_hash_table_insert(history->families[level], &family->key, family);
    }
    return family;
}

void history_add_kin(History *history, const Kind *kind, Kin *kin)
{
    if (g_hash_table_size(history->families[LIKE_EXACT]) > MOST_CACHED)
        history_trim(history);
    for (Likeness level = 0; level < LIKE_LEVELS; level++) {
        const GArray *runs = family_of(history, kind, level)->runs;
        for (guint i = 0; i < runs->len && kin[level].count < KIN_RUNS; i++)
            kin[level].runs[kin[level].count++] = &g_array_index(runs, Run, i);
    }
}

static Crowding *crowding_of(History *history, const Kind *kind, Likeness level)
{
    Family *family = family_of(history, kind, level);
    if (!family->crowding) {
        family->crowding = g_new(Crowding, 1);
        *family->crowding = store_crowding(history->store, level, family->key);
    }
    return family->crowding;
}

const Crowding *history_crowding(History *history, const Kind *kind, Likeness level)
{
    return crowding_of(history, kind, level);
}

void history_learn(History *history, const Run *run, const double crowds[LIKE_LEVELS])
{
    g_array_append_vals(history->unsaved, run, 1);
    for (Likeness level = 0; level < LIKE_LEVELS; level++) {
        GArray *runs = family_of(history, &run->kind, level)->runs;
        g_array_prepend_vals(g_array_set_size(runs, MIN(runs->len, KIN_RUNS - 1)), run, 1);
        if (!isnan(crowds[level]))
            crowding_learn(crowding_of(history, &run->kind, level), crowds[level],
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
    for (guint i = 0; i < history->unsaved->len; i++) {
        const Run *run = &g_array_index(history->unsaved, Run, i);
        store_add_run(history->store, run);
        for (Likeness level = 0; level < LIKE_LEVELS; level++) {
            const Family *family = family_of(history, &run->kind, level);
            if (family->crowding && family->crowding->runs)
                store_save_crowding(history->store, level, family->key, family->crowding,
                                    run->ended);
        }
    }
}

void history_saved(History *history)
{
    g_array_set_size(history->unsaved, 0);
}

void history_trim(History *history)
{
    for (Likeness level = 0; level < LIKE_LEVELS && !history->unsaved->len; level++)
        g_hash_table_remove_all(history->families[level]);
}
