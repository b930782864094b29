#include "io/store/store.h"

#include <math.h>

#include "base/signature.h"
#include "io/store/sql.h"
#include "io/store/warnings.h"

/* A store up to this size is checked whole when it is opened, and a larger one only as it is read.
 * A judgement: starting must stay quick. */
#define MOST_BYTES_CHECKED (64 << 20)

static int keep_path(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *path, int size, char *whole)
{
    return g_strlcpy(whole, path, (size_t)size) < (size_t)size ? SQLITE_OK : SQLITE_CANTOPEN;
}

/* SQLite would resolve a short path through /proc/self/fd into one that is too long for it. */
static const char *literal_path_vfs(void)
{
    static sqlite3_vfs vfs;
    static gsize is_made;
    if (g_once_init_enter(&is_made)) {
        vfs = *sqlite3_vfs_find(NULL);
        vfs.zName = "brim";
        vfs.xFullPathname = keep_path;
        sqlite3_vfs_register(&vfs, false);
        g_once_init_leave(&is_made, true);
    }
    return vfs.zName;
}

static bool is_sound(Store *store)
{
    int64_t bytes =
        SQL_NUMBER(store, "PRAGMA page_count", "") * SQL_NUMBER(store, "PRAGMA page_size", "");
    return bytes > MOST_BYTES_CHECKED ||
           SQL_NUMBER(store, "SELECT quick_check = 'ok' FROM pragma_quick_check LIMIT 1", "");
}

static bool inspect(Store *store, const StoreAccess *access, int64_t *version, GError **error)
{
    const Schema *schema = schema_of(access->kind);
    /* One snapshot, since another process may be making the store. */
    sql_script(store, "BEGIN");
    *version = SQL_NUMBER(store, "PRAGMA user_version", "");
    bool is_ours = SQL_NUMBER(store, "PRAGMA application_id", "") == schema->application_id;
    bool is_new = !*version && !SQL_NUMBER(store, "SELECT count(*) FROM sqlite_schema", "");
    bool sound = *version > schema->version || access->role == STORE_READER || is_sound(store);
    store_roll_back(store);
    if (!store_check(store, error))
        return false;
    if (*version > schema->version)
        return error_set(error, ERROR_FAILED,
                         "%s was written by a newer brim (format %" G_GINT64_FORMAT
                         "; this one reads up to %d); upgrade brim, or set BRIM_HOME elsewhere",
                         store->name, *version, schema->version);
    if (!is_new && (!is_ours || *version < 1))
        return error_set(error, ERROR_FAILED,
                         "%s is not a store of brim's; move it aside, or set BRIM_HOME elsewhere",
                         store->name);
    return sound ||
           error_set(error, ERROR_FAILED, "%s is damaged; " SQL_DAMAGE_ADVICE, store->name);
}

static void round_sizes(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **values)
{
    Signature signature;
    size_t size = layout_size(signature_sizes_layout);
    if ((size_t)sqlite3_value_bytes(*values) != size) {
        /* It is reported when the row is read. */
        sqlite3_result_value(context, *values);
        return;
    }
    layout_unpack(signature_sizes_layout, &signature, sqlite3_value_blob(*values));
    for (size_t i = 0; i < SIGNATURE_SIZES; i++)
        signature.sizes[i] =
            isnan(signature.sizes[i]) ? NAN : signature_round_size(signature.sizes[i]);
    void *bytes = g_malloc(size);
    layout_pack(signature_sizes_layout, &signature, bytes);
    sqlite3_result_blob64(context, bytes, size, g_free);
}

static bool migrate(Store *store, const Schema *schema, int64_t version, GError **error)
{
    if (version == schema->version)
        return store_check(store, error);
    bool has_data = version > 0;
    sqlite3_create_function(store->db, "rounded_sizes", 1, SQLITE_UTF8, NULL, round_sizes, NULL,
                            NULL);
    store_begin(store, true);
    /* Another process may have got there first. */
    for (version = SQL_NUMBER(store, "PRAGMA user_version", ""); version < schema->version;
         version++)
        sql_script(store, schema->migrations[version]);
    g_autofree char *marks = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             schema->application_id, schema->version);
    sql_script(store, marks);
    if (!store_commit(store, error))
        return false;
    if (has_data)
        store_scrub(store);
    return true;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

/* False with no error for a reader of a store that is still empty. */
static bool connect_to(Store *store, const StoreAccess *access, GError **error)
{
    bool is_reader = access->role == STORE_READER;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(access->path, &store->db, flags, literal_path_vfs()))
        sql_fail(store);
    sqlite3_busy_timeout(store->db, access->patience);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    int64_t version;
    if (!inspect(store, access, &version, error) || (is_reader && !version))
        return false;
    if (is_reader && version == schema_of(access->kind)->version)
        return true;
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    /* Keeping the WAL files means that opening the store on a full disk needs no new space. */
    sqlite3_file_control(store->db, NULL, SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    /* WAL needs shared memory, which a network file system does not give. */
    sql_script(store,
               store->shared ? "PRAGMA journal_mode = TRUNCATE" : "PRAGMA journal_mode = WAL");
    sql_script(store, "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                      "PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY");
    return migrate(store, schema_of(access->kind), version, error);
}

Store *store_open(const StoreAccess *access, GError **error)
{
    if (access->role == STORE_READER && !g_file_test(access->path, G_FILE_TEST_EXISTS))
        return NULL;
    g_autoptr(Store) store = g_new(Store, 1);
    *store = (Store){.name = g_strdup(access->name),
                     .shared = access->shared,
                     .durable = true,
                     .statements = g_hash_table_new_full(NULL, NULL, NULL, finalize)};
    g_autoptr(GError) unheard = NULL;
    if (connect_to(store, access, error ? error : &unheard))
        return g_steal_pointer(&store);
    if (unheard && !store->is_busy)
        store_warn_of(unheard);
    return NULL;
}

void store_set_up(void)
{
    /* Counting its memory would cost SQLite a lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

void store_destroy(Store *store)
{
    if (!store)
        return;
    if (store->error && !store->is_busy)
        store_warn_of(store->error);
    g_hash_table_unref(store->statements);
    sqlite3_close(store->db);
    g_clear_error(&store->error);
    g_free(store->name);
    g_free(store);
}

void store_begin(Store *store, bool durable)
{
    /* Without WAL, anything less than FULL can damage the file in a power cut. */
    durable |= store->shared;
    if (durable != store->durable && !store->error) {
        sql_script(store, durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
        store->durable = durable;
    }
    SQL_CHANGE(store, "BEGIN IMMEDIATE", "");
}

void store_roll_back(Store *store)
{
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
}

bool store_commit(Store *store, GError **error)
{
    SQL_CHANGE(store, "COMMIT", "");
    store_roll_back(store);
    /* After a checkpoint the log starts again in the room that it already has. */
    if (error_is(store->error, ERROR_DISK_FULL))
        sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    return store_check(store, error);
}

bool store_check(Store *store, GError **error)
{
    if (!store->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&store->error));
    return false;
}

void store_scrub(Store *store)
{
    sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}

void store_release_memory(Store *store)
{
    sqlite3_db_release_memory(store->db);
}

bool store_get_switch(Store *store, const char *name)
{
    return SQL_NUMBER(store, "SELECT 1 FROM switches WHERE name = ?", "s", name);
}

void store_set_switch(Store *store, const char *name, bool on)
{
    SQL_CHANGE(store,
               on ? "REPLACE INTO switches VALUES (?)" : "DELETE FROM switches WHERE name = ?", "s",
               name);
}
