#include "store/runs.h"

#include <math.h>

#include "store/sql.h"

typedef struct {
    int64_t likeness;
    int64_t key;
    double updated;
    Crowding crowding;
} CrowdingRow;

static const Layout level_layout[] = {
    LAYOUT_NUMBER(CrowdLevel, runs, double),    LAYOUT_NUMBER(CrowdLevel, count, double),
    LAYOUT_NUMBER(CrowdLevel, mean, double),    LAYOUT_NUMBER(CrowdLevel, variance, double),
    LAYOUT_NUMBER(CrowdLevel, serial, int64_t), {0},
};

static const Layout crowding_layout[] = {
    LAYOUT_ARRAY(Crowding, levels, CrowdLevel, [13], level_layout),
    LAYOUT_NUMBER(Crowding, runs, int64_t),
    {0},
};

static const Field crowding_fields[] = {
    FIELD(CrowdingRow, "likeness", INTEGER, likeness),
    FIELD(CrowdingRow, "like_key", INTEGER, key),
    FIELD(CrowdingRow, "updated", REAL, updated),
    PACKED_FIELD(CrowdingRow, "levels", crowding, crowding_layout),
    {0},
};

void store_add_run(Store *store, const Run *run)
{
    sql_insert(store, run_fields, "INSERT INTO runs", run);
}

static GArray *read_sound(Store *store, sqlite3_stmt *query)
{
    GArray *runs = sql_read_all(store, query, run_fields, sizeof(Run));
    guint kept = 0;
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = &g_array_index(runs, Run, i);
        if (run_is_sound(run))
            g_array_index(runs, Run, kept++) = *run;
        /* A run whose memory could not be measured is of no use either, but is not damaged. */
        else if (!isnan(run->peak_memory))
            sql_warn_of_damage(store, "runs");
    }
    return g_array_set_size(runs, kept);
}

GArray *store_all_runs(Store *store)
{
    return read_sound(store, sql_query(store, run_fields, "FROM runs ORDER BY id", ""));
}

#define NEWEST(column) "FROM runs WHERE " column " = ? ORDER BY id DESC LIMIT ?"

GArray *store_like_runs(Store *store, Likeness level, int64_t key)
{
    static const char *const queries[LIKE_LEVELS] = SQL_FOR_EACH_LIKENESS(NEWEST);
    return read_sound(store,
                      sql_query(store, run_fields, queries[level], "ii", key, (int64_t)KIN_RUNS));
}

int64_t store_count_runs(Store *store)
{
    return SQL_NUMBER(store, "SELECT count(*) FROM runs", "");
}

Crowding store_crowding(Store *store, Likeness level, int64_t key)
{
    CrowdingRow row = {0};
    sqlite3_stmt *query =
        sql_query(store, crowding_fields, "FROM crowding WHERE likeness = ? AND like_key = ?", "ii",
                  (int64_t)level, key);
    while (sql_row(store, query))
        sql_read(store, query, crowding_fields, &row);
    if (crowding_is_sound(&row.crowding))
        return row.crowding;
    sql_warn_of_damage(store, "crowding");
    return (Crowding){0};
}

void store_save_crowding(Store *store, Likeness level, int64_t key, const Crowding *crowding,
                         double now)
{
    sql_insert(store, crowding_fields, "REPLACE INTO crowding",
               &(CrowdingRow){level, key, now, *crowding});
}

bool store_forget_before(Store *store, double time, int64_t most, int64_t *count)
{
    /* Runs are stored as they end, so those that are due come first. */
    int64_t runs =
        SQL_CHANGE(store,
                   "DELETE FROM runs WHERE id IN (SELECT id FROM runs ORDER BY id LIMIT ?)"
                   " AND (ended <= ? OR id <= (SELECT max(id) FROM runs) - ?)",
                   "idi", most, time, (int64_t)STORE_MOST_RUNS);
    *count += runs;
    return runs ||
           SQL_CHANGE(store,
                      "DELETE FROM crowding WHERE (likeness, like_key) IN"
                      " (SELECT likeness, like_key FROM crowding WHERE updated <"
                      "  ifnull((SELECT ended FROM runs ORDER BY id LIMIT 1), 1e999) LIMIT ?)",
                      "i", most) == most;
}
