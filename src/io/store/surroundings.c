#include "io/store/surroundings.h"

#include "io/store/sql.h"

void store_save_surroundings(Store *store, const Surroundings *surroundings)
{
    sql_insert(store, surroundings_fields, "REPLACE INTO surroundings", surroundings);
}

Surroundings store_surroundings(Store *store, int64_t key)
{
    Surroundings found = {0};
    sqlite3_stmt *query =
        sql_query(store, surroundings_fields, "FROM surroundings WHERE key = ?", "i", key);
    while (sql_row(store, query))
        sql_read(store, query, surroundings_fields, &found);
    return found;
}

#define SUBMITTED "FROM jobs INDEXED BY jobs_submitted WHERE state < 2 AND lane < 0 AND blocked = b"

GArray *store_needed_surroundings(Store *store)
{
    /* The jobs of a lane share their surroundings, so this hops from lane to lane. */
    return SQL_NUMBERS(store,
                       "WITH RECURSIVE kinds (b) AS (VALUES (0), (1)), lanes (b, found) AS"
                       " (SELECT b, (SELECT min(lane) " SUBMITTED ") FROM kinds UNION ALL"
                       "  SELECT b, (SELECT min(lane) " SUBMITTED " AND lane > found)"
                       "  FROM lanes WHERE found NOTNULL)"
                       " SELECT (SELECT surroundings FROM batches WHERE id ="
                       "  (SELECT batch " SUBMITTED " AND lane = found LIMIT 1))"
                       " FROM lanes WHERE found NOTNULL",
                       "");
}

void store_drop_unused_surroundings(Store *store)
{
    SQL_CHANGE(store,
               "DELETE FROM surroundings WHERE key NOT IN (SELECT surroundings FROM batches)", "");
}
