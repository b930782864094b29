#include "io/store/salvage.h"

#include <sqlite3.h>

#include "io/store/schema.h"

/* After a failure the next so many keys are tried one by one, and then ever further ones. It is
 * more than the rows of any page. */
#define CLOSE_PROBES 2000

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

typedef struct {
    sqlite3 *from, *to;
    int64_t rows;    /* of the present table */
    bool has_failed; /* to write */
} Salvage;

/* The format has %w for the table. NULL if the query cannot be made. */
static sqlite3_stmt *prepare(sqlite3 *db, const char *format, const char *table)
{
    char *text = sqlite3_mprintf(format, table);
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(db, text, -1, &statement, NULL);
    sqlite3_free(text);
    return statement;
}

static sqlite3_stmt *prepare_insert(sqlite3 *db, const char *table, int columns)
{
    g_autoptr(GString) format = g_string_new("INSERT OR IGNORE INTO \"%w\" VALUES (?");
    for (int i = 1; i < columns; i++)
        g_string_append(format, ", ?");
    return prepare(db, g_string_append_c(format, ')')->str, table);
}

/* Copies the query's rows, and returns true if it reached their end. With key, their first column
 * is the rowid, and key follows it. */
static bool copy_rows(Salvage *salvage, sqlite3_stmt *query, sqlite3_stmt *insert, int64_t *key)
{
    int status, skipped = key != NULL;
    while ((status = sqlite3_step(query)) == SQLITE_ROW) {
        for (int i = skipped; i < sqlite3_column_count(query); i++)
            sqlite3_bind_value(insert, i + 1 - skipped, sqlite3_column_value(query, i));
        int written = sqlite3_step(insert);
        salvage->rows += written == SQLITE_DONE ? sqlite3_changes(salvage->to) : 0;
        salvage->has_failed |=
            written != SQLITE_DONE && written != SQLITE_CONSTRAINT && written != SQLITE_MISMATCH;
        sqlite3_reset(insert);
        if (key)
            *key = MAX(*key, sqlite3_column_int64(query, 0));
    }
    sqlite3_reset(query);
    return status == SQLITE_DONE;
}

/* A search for a key beyond a damaged page does not touch that page. */
static void copy_around_damage(Salvage *salvage, sqlite3_stmt *query, sqlite3_stmt *insert)
{
    int64_t key = INT64_MIN;
    for (int64_t step = 1, probes = 0; !salvage->has_failed;) {
        int64_t before = key;
        sqlite3_bind_int64(query, 1, key);
        if (copy_rows(salvage, query, insert, &key) || step > INT64_MAX / 2)
            return;
        probes = key > before ? 0 : probes + 1;
        step = probes < CLOSE_PROBES ? 1 : step + step / 8 + 1;
        if (key > INT64_MAX - step)
            return;
        key = key == INT64_MIN ? 0 : key + step;
    }
}

/* False if some of it could not be read. */
static bool copy_table(Salvage *salvage, const char *table)
{
    g_autoptr(sqlite3_stmt) all = prepare(salvage->from, "SELECT * FROM \"%w\" NOT INDEXED", table);
    g_autoptr(sqlite3_stmt) insert =
        all ? prepare_insert(salvage->to, table, sqlite3_column_count(all)) : NULL;
    salvage->rows = 0;
    if (!insert)
        return false;
    if (copy_rows(salvage, all, insert, NULL))
        return true;
    g_autoptr(sqlite3_stmt) keyed =
        prepare(salvage->from,
                "SELECT rowid, * FROM \"%w\" NOT INDEXED WHERE rowid > ? ORDER BY rowid", table);
    if (keyed)
        copy_around_damage(salvage, keyed, insert);
    g_autoptr(sqlite3_stmt) falling =
        prepare(salvage->from,
                keyed ? "SELECT * FROM \"%w\" NOT INDEXED ORDER BY rowid DESC"
                      : "SELECT * FROM \"%w\" ORDER BY 1 DESC",
                table);
    if (falling)
        copy_rows(salvage, falling, insert, NULL);
    return false;
}

static bool execute(Salvage *salvage, const char *text)
{
    salvage->has_failed |= sqlite3_exec(salvage->to, text, NULL, NULL, NULL) != SQLITE_OK;
    return !salvage->has_failed;
}

static int read_pragma(sqlite3 *db, const char *name)
{
    g_autoptr(sqlite3_stmt) query = prepare(db, "PRAGMA %w", name);
    return query && sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : 0;
}

/* Triggers come last, so that they do not fire for the copies. */
static bool copy_all(Salvage *salvage, SalvageSink sink, void *data)
{
    g_autoptr(sqlite3_stmt) entries =
        prepare(salvage->from,
                "SELECT type, name, sql FROM %w WHERE sql NOTNULL"
                " ORDER BY type = 'trigger', type = 'index', name = 'sqlite_sequence', rowid",
                "sqlite_schema");
    int status = SQLITE_ERROR;
    while (entries && !salvage->has_failed && (status = sqlite3_step(entries)) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(entries, 1);
        bool is_sequence = !g_strcmp0(name, "sqlite_sequence");
        if (!is_sequence && !execute(salvage, (const char *)sqlite3_column_text(entries, 2)))
            break;
        if (g_strcmp0((const char *)sqlite3_column_text(entries, 0), "table"))
            continue;
        bool is_whole = copy_table(salvage, name);
        if (!is_sequence)
            sink(name, salvage->rows, is_whole, data);
    }
    return status == SQLITE_DONE || salvage->has_failed;
}

/* The ids of lost rows are not given out again. The queue is paused, since what was lost may have
 * held a job back. */
static const char mend[] =
    "DELETE FROM sqlite_sequence WHERE EXISTS (SELECT 1 FROM sqlite_sequence AS other WHERE"
    " other.name = sqlite_sequence.name AND (other.seq, other.rowid) > (sqlite_sequence.seq, "
    "sqlite_sequence.rowid));"
    "REPLACE INTO switches VALUES ('paused');";
static const char recount[] = "REPLACE INTO job_counts SELECT column1, (SELECT count(*) FROM jobs "
                              "WHERE min(state, 5) = column1)"
                              " FROM (VALUES (0), (1), (2), (3), (4), (5));";

bool store_salvage(const char *from, const char *to, SalvageSink sink, void *data, GError **error)
{
    g_autoptr(sqlite3) damaged = NULL;
    g_autoptr(sqlite3) fresh = NULL;
    sqlite3_open_v2(from, &damaged, SQLITE_OPEN_READWRITE, NULL);
    /* With this, SQLite reads a file that is shorter than its header says. */
    sqlite3_exec(damaged, "PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON", NULL, NULL,
                 NULL);
    const Schema *schema = schema_of(STORE_QUEUE);
    int version = read_pragma(damaged, "user_version");
    if (read_pragma(damaged, "application_id") != schema->application_id || version < 1 ||
        version > schema->version)
        return error_set(error, ERROR_FAILED,
                         "it is not a store that this brim knows, or its first page is damaged");
    int status = sqlite3_open_v2(to, &fresh, SQLITE_OPEN_READWRITE, NULL);
    Salvage salvage = {damaged, fresh, 0, status != SQLITE_OK};
    g_autofree char *marks =
        g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                        schema->application_id, version);
    if (execute(&salvage, "BEGIN") && !copy_all(&salvage, sink, data))
        return error_set(error, ERROR_FAILED, "its list of tables is damaged");
    return (!salvage.has_failed && execute(&salvage, mend) &&
            (version < 2 || execute(&salvage, recount)) && execute(&salvage, marks)) ||
           error_set(error, ERROR_FAILED, "cannot write the new store: %s", sqlite3_errmsg(fresh));
}
