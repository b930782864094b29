#include "store/models.h"

#include "store/sql.h"

bool store_model(Store *store, const char *name, void *weights, size_t size)
{
    sqlite3_stmt *query =
        sql_query(store, NULL, "SELECT weights FROM models WHERE name = ?", "s", name);
    bool found = false;
    while (sql_row(store, query)) {
        const void *bytes = sqlite3_column_blob(query, 0);
        found = bytes && (size_t)sqlite3_column_bytes(query, 0) == size;
        if (found)
            memcpy(weights, bytes, size);
    }
    return found;
}

void store_save_model(Store *store, const char *name, const void *weights, size_t size)
{
    sqlite3_stmt *change = sql_query(store, NULL, "REPLACE INTO models VALUES (?, ?)", "s", name);
    if (change)
        sqlite3_bind_blob64(change, 2, weights, size, SQLITE_STATIC);
    sql_change(store, change);
}

void store_forget_models(Store *store)
{
    SQL_CHANGE(store, "DELETE FROM models", "");
}
