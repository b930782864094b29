#include "io/store/dependencies.h"

#include "io/store/sql.h"

static const Field unsettled_fields[] = {
    NAMED_FIELD(Unsettled, INTEGER, job),
    NAMED_FIELD(Unsettled, INTEGER, state),
    NAMED_FIELD(Unsettled, FLAG, has_run),
    FIELD(Unsettled, "after_job", INTEGER, after),
    {0},
};

void store_add_dependency(Store *store, int64_t job, int64_t needs, bool any_end)
{
    SQL_CHANGE(store, "INSERT OR IGNORE INTO dependencies (job, needs, any_end) VALUES (?, ?, ?)",
               "iii", job, needs, (int64_t)any_end);
}

bool store_takes_any_end(Store *store, int64_t job, int64_t needs)
{
    return SQL_NUMBER(store, "SELECT any_end FROM dependencies WHERE job = ? AND needs = ?", "ii",
                      job, needs);
}

bool store_is_needed(Store *store, int64_t needs)
{
    return SQL_NUMBER(store, "SELECT 1 FROM dependencies WHERE needs = ? LIMIT 1", "i", needs);
}

void store_remove_dependency(Store *store, int64_t job, int64_t needs)
{
    SQL_CHANGE(store, "DELETE FROM dependencies WHERE job = ? AND needs = ?", "ii", job, needs);
    SQL_CHANGE(store,
               "UPDATE jobs SET blocked = 0"
               " WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM dependencies WHERE job = ?1)",
               "i", job);
}

GArray *store_needs_of(Store *store, int64_t job)
{
    return SQL_NUMBERS(store, "SELECT needs FROM dependencies WHERE job = ? ORDER BY 1", "i", job);
}

GArray *store_dependants_of(Store *store, int64_t job, int64_t above, int64_t most)
{
    return SQL_NUMBERS(
        store, "SELECT job FROM dependencies WHERE needs = ? AND job > ? ORDER BY job LIMIT ?",
        "iii", job, above, most);
}

GArray *store_all_dependants_of(Store *store, int64_t job, int64_t most)
{
    return SQL_NUMBERS(store,
                       "WITH RECURSIVE later (id) AS (VALUES (?1) UNION"
                       " SELECT job FROM later JOIN dependencies ON needs IN (later.id,"
                       " -(SELECT batch FROM jobs WHERE jobs.id = later.id)) LIMIT ?2)"
                       " SELECT id FROM later WHERE id <> ?1 ORDER BY id",
                       "ii", job, most);
}

void store_save_unsettled(Store *store, const Unsettled *unsettled)
{
    if (store_is_needed(store, unsettled->job))
        sql_insert(store, unsettled_fields, "REPLACE INTO unsettled", unsettled);
}

bool store_take_unsettled(Store *store, Unsettled *unsettled)
{
    bool found = false;
    sqlite3_stmt *query =
        sql_query(store, unsettled_fields, "FROM unsettled ORDER BY job LIMIT 1", "");
    for (; sql_row(store, query); found = true)
        sql_read(store, query, unsettled_fields, unsettled);
    return found && SQL_CHANGE(store, "DELETE FROM unsettled WHERE job = ?", "i", unsettled->job);
}

bool store_has_unsettled(Store *store)
{
    return SQL_NUMBER(store, "SELECT 1 FROM unsettled LIMIT 1", "");
}
