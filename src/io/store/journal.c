#include "io/store/journal.h"

#include <math.h>

#include "io/store/sql.h"

void store_add_change(Store *store, Change *change)
{
    change->id = sql_insert(store, change_fields, "REPLACE INTO changes", change);
}

void store_set_change_state(Store *store, const Change *change)
{
    SQL_CHANGE(store, "UPDATE changes SET state = ? WHERE id = ?", "ii", change->state, change->id);
}

static GArray *read_changes(Store *store, sqlite3_stmt *query)
{
    GArray *changes = sql_read_all(store, query, change_fields, sizeof(Change));
    g_array_set_clear_func(changes, (GDestroyNotify)change_clear);
    return changes;
}

GArray *store_open_changes(Store *store)
{
    return read_changes(
        store, sql_query(store, change_fields, "FROM changes WHERE state < 3 ORDER BY id", ""));
}

GArray *store_latest_changes(Store *store, int64_t most)
{
    return read_changes(
        store, sql_query(store, change_fields, "FROM changes ORDER BY id DESC LIMIT ?", "i", most));
}

void store_count_changes(Store *store, int64_t counts[CHANGE_KINDS][CHANGE_STATES])
{
    memset(counts, 0, CHANGE_KINDS * sizeof *counts);
    sqlite3_stmt *query =
        sql_query(store, NULL, "SELECT kind, state, count(*) FROM changes GROUP BY 1, 2", "");
    while (sql_row(store, query))
        counts[(unsigned)sqlite3_column_int(query, 0) % CHANGE_KINDS]
              [(unsigned)sqlite3_column_int(query, 1) % CHANGE_STATES] =
                  sqlite3_column_int64(query, 2);
}

void store_forget_changes(Store *store, double before)
{
    SQL_CHANGE(store, "DELETE FROM changes WHERE state >= 3 AND time < ?", "d", before);
}

void store_forget_changes_until(Store *store, int64_t id)
{
    SQL_CHANGE(store, "DELETE FROM changes WHERE id <= ?", "i", id);
}

Scoreboard store_scoreboard(Store *store)
{
    Scoreboard scoreboard = {.risk = NAN};
    sqlite3_stmt *query = sql_query(store, scoreboard_fields, "FROM scoreboard", "");
    while (sql_row(store, query))
        sql_read(store, query, scoreboard_fields, &scoreboard);
    return scoreboard;
}

void store_save_scoreboard(Store *store, const Scoreboard *scoreboard)
{
    SQL_CHANGE(store, "DELETE FROM scoreboard", "");
    sql_insert(store, scoreboard_fields, "INSERT INTO scoreboard", scoreboard);
}

GArray *store_nodes(Store *store, int64_t most)
{
    sqlite3_stmt *query =
        sql_query(store, node_view_fields,
                  "FROM nodes ORDER BY extra_jobs DESC, jobs > 0 DESC, rowid LIMIT ?", "i", most);
    GArray *nodes = sql_read_all(store, query, node_view_fields, sizeof(NodeView));
    g_array_set_clear_func(nodes, (GDestroyNotify)node_view_clear);
    return nodes;
}

void store_save_nodes(Store *store, const GArray *nodes)
{
    SQL_CHANGE(store, "DELETE FROM nodes", "");
    for (guint i = 0; i < nodes->len; i++)
        sql_insert(store, node_view_fields, "INSERT INTO nodes",
                   &g_array_index(nodes, NodeView, i));
}
