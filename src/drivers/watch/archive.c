#include "drivers/watch/archive.h"

#include "base/hash.h"
#include "core/runtime/remaining.h"
#include "drivers/learn/stores.h"
#include "io/store/models.h"
#include "io/store/watched.h"

#define MOST_CACHED_RUNS 4096

struct Archive {
    const Home *home;
    Store *store;
    char *trouble;
    Learner *learner;
    GHashTable *families; /* arrays of Watched, by a hash of user, name and program */
    size_t cached_runs;
};

static void note(Archive *archive, GError *error)
{
    g_free(archive->trouble);
    archive->trouble = error ? g_strdup(error->message) : NULL;
    g_clear_error(&error);
}

static bool open_store(Archive *archive, GError **error)
{
    if (!archive->store) {
        archive->store = stores_open(archive->home, STORE_WATCHED, STORE_WRITER, 0, error);
        archive->learner = archive->learner ? archive->learner : g_new(Learner, 1);
        stores_load_learner(archive->store, archive->learner);
    }
    return archive->store != NULL;
}

Archive *archive_open(const Home *home)
{
    Archive *archive = g_new(Archive, 1);
    *archive = (Archive){.home = home,
                         .families = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                                           (GDestroyNotify)g_array_unref)};
    g_autofree char *path = home_short_path(home, HOME_WATCHED);
    GError *error = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !open_store(archive, &error))
        note(archive, error);
    return archive;
}

void archive_destroy(Archive *archive)
{
    if (!archive)
        return;
    g_hash_table_unref(archive->families);
    store_destroy(archive->store);
    g_free(archive->learner);
    g_free(archive->trouble);
    g_free(archive);
}

const char *archive_trouble(const Archive *archive)
{
    return archive->trouble;
}

WatchRules archive_rules(Archive *archive)
{
    return archive->store ? store_watch_rules(archive->store) : WATCH_DEFAULT_RULES;
}

bool archive_save_rules(Archive *archive, const WatchRules *rules, GError **error)
{
    if (!open_store(archive, error))
        return false;
    store_begin(archive->store, true);
    store_save_watch_rules(archive->store, rules);
    if (!store_commit(archive->store, error))
        return false;
    note(archive, NULL);
    return true;
}

void archive_trim(Archive *archive)
{
    g_hash_table_remove_all(archive->families);
    archive->cached_runs = 0;
}

WatchedRuns archive_like(Archive *archive, const Watched *process)
{
    if (!archive->store)
        return (WatchedRuns){0};
    uint64_t hash = hash_number((uint64_t)hash_text(process->name), (uint64_t)process->user);
    int64_t key = hash_key(hash_number(hash, (uint64_t)process->run.signature.key[MATCH_PROGRAM]));
    GArray *runs = g_hash_table_lookup(archive->families, &key);
    if (!runs) {
        if (archive->cached_runs > MOST_CACHED_RUNS)
            archive_trim(archive);
        runs = store_watched_like(archive->store, process);
        archive->cached_runs += runs->len + 1;
        g_hash_table_insert(archive->families, g_memdup2(&key, sizeof key), runs);
        GError *error = NULL;
        if (!store_check(archive->store, &error))
            note(archive, error);
    }
    return (WatchedRuns){(const Watched *)runs->data, runs->len};
}

const Learner *archive_learner(const Archive *archive)
{
    return archive->learner;
}

void archive_add(Archive *archive, const Watched *ended)
{
    if (!archive->store || !watched_is_sound(ended))
        return;
    remaining_learn(archive->learner, ended, archive_like(archive, ended));
    archive_trim(archive);
    store_begin(archive->store, false);
    store_add_watched(archive->store, ended);
    stores_save_learner(archive->store, archive->learner);
    GError *error = NULL;
    store_commit(archive->store, &error);
    note(archive, error);
}

int64_t archive_count(Archive *archive)
{
    return archive->store ? store_count_watched(archive->store) : 0;
}

bool archive_forget(Archive *archive, double ended_before, int64_t *count, GError **error)
{
    if (!archive->store)
        return true;
    archive_trim(archive);
    store_begin(archive->store, true);
    int64_t gone = store_forget_watched(archive->store, ended_before);
    if (!archive_count(archive)) {
        store_forget_models(archive->store);
        learner_init(archive->learner);
    }
    if (!store_commit(archive->store, error))
        return false;
    *count += gone;
    store_scrub(archive->store);
    return true;
}
