#include "io/store/models.h"

#include "io/store/sql.h"
#include "io/store/warnings.h"

/* No format will have this many versions, so a higher number means that the row is damaged. */
#define MOST_VERSIONS 1000

static sqlite3_stmt *find(Store *store, const ModelFormat *format)
{
    return sql_query(store, NULL, "SELECT weights FROM models WHERE name = ?", "s", format->name);
}

/* 0 if the row is too short to have one. */
static int64_t version_of(sqlite3_stmt *row)
{
    int64_t version = 0;
    const void *bytes = sqlite3_column_blob(row, 0);
    if ((size_t)sqlite3_column_bytes(row, 0) >= sizeof version)
        memcpy(&version, bytes, sizeof version);
    return GINT64_FROM_LE(version);
}

static bool refuse_newer(Store *store, const ModelFormat *format, int64_t version)
{
    if (version <= format->version || version > MOST_VERSIONS)
        return false;
    store_warn(store->name,
               "has a %s model from a newer brim (version %" G_GINT64_FORMAT
               "; this one reads up to %" G_GINT64_FORMAT
               "), which is neither used nor changed; upgrade brim",
               format->name, version, format->version);
    return true;
}

static bool read_model(Store *store, sqlite3_stmt *row, const ModelFormat *format, void *model)
{
    int64_t version = version_of(row);
    if (refuse_newer(store, format, version))
        return false;
    if (version == format->version &&
        (size_t)sqlite3_column_bytes(row, 0) == sizeof version + layout_size(format->layout)) {
        layout_unpack(format->layout, model,
                      (const char *)sqlite3_column_blob(row, 0) + sizeof version);
        if (format->is_sound(model))
            return true;
    }
    store_warn(store->name, "had a damaged %s model; a new one is learned in its place",
               format->name);
    return false;
}

bool store_model(Store *store, const ModelFormat *format, void *model)
{
    bool found = false;
    for (sqlite3_stmt *query = find(store, format); sql_row(store, query);)
        found = read_model(store, query, format, model);
    return found;
}

void store_save_model(Store *store, const ModelFormat *format, const void *model)
{
    bool is_newer = false;
    for (sqlite3_stmt *query = find(store, format); sql_row(store, query);)
        is_newer = refuse_newer(store, format, version_of(query));
    if (is_newer)
        return;
    int64_t version = GINT64_TO_LE(format->version);
    size_t size = sizeof version + layout_size(format->layout);
    g_autofree char *bytes = g_malloc(size);
    memcpy(bytes, &version, sizeof version);
    layout_pack(format->layout, model, bytes + sizeof version);
    sqlite3_stmt *change =
        sql_query(store, NULL, "REPLACE INTO models VALUES (?, ?)", "s", format->name);
    if (change)
        sqlite3_bind_blob64(change, 2, bytes, size, SQLITE_STATIC);
    sql_change(store, change);
}

void store_forget_models(Store *store)
{
    SQL_CHANGE(store, "DELETE FROM models", "");
    store_forget_warnings(store->name);
}
