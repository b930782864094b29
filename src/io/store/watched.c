#include "io/store/watched.h"

#include "io/store/sql.h"

WatchRules store_watch_rules(Store *store)
{
    WatchRules rules = {0};
    sqlite3_stmt *query = sql_query(store, watch_rules_fields, "FROM rules", "");
    while (sql_row(store, query)) {
        sql_read(store, query, watch_rules_fields, &rules);
        if (!watch_rules_are_sound(&rules))
            sql_warn_of_damage(store, "rules");
    }
    return watch_rules_are_sound(&rules) ? rules : WATCH_DEFAULT_RULES;
}

void store_save_watch_rules(Store *store, const WatchRules *rules)
{
    SQL_CHANGE(store, "DELETE FROM rules", "");
    sql_insert(store, watch_rules_fields, "INSERT INTO rules", rules);
}

void store_add_watched(Store *store, const Watched *watched)
{
    sql_insert(store, watched_fields, "INSERT INTO watched", watched);
}

#define NEWEST(condition, most)                                                                    \
    "id IN (SELECT id FROM watched WHERE user = ?1 AND name = ?2" condition                        \
    " ORDER BY id DESC LIMIT " G_STRINGIFY(most) ")"

GArray *store_watched_like(Store *store, const Watched *process)
{
    sqlite3_stmt *query =
        sql_query(store, watched_fields,
                  "FROM watched WHERE " NEWEST("", STORE_WATCHED_BY_NAME) " OR " NEWEST(
                      " AND like_program = ?3", STORE_WATCHED_BY_PROGRAM) " ORDER BY started DESC",
                  "isi", process->user, process->name, process->run.signature.key[MATCH_PROGRAM]);
    GArray *runs = sql_read_all(store, query, watched_fields, sizeof(Watched));
    for (guint i = runs->len; i-- > 0;)
        if (!watched_is_sound(&g_array_index(runs, Watched, i))) {
            sql_warn_of_damage(store, "watched");
            g_array_remove_index(runs, i);
        }
    return runs;
}

int64_t store_count_watched(Store *store)
{
    return SQL_NUMBER(store, "SELECT count(*) FROM watched", "");
}

int64_t store_forget_watched(Store *store, double ended_before)
{
    return SQL_CHANGE(
        store, "DELETE FROM watched WHERE ended <= ? OR id <= (SELECT max(id) FROM watched) - ?",
        "di", ended_before, (int64_t)STORE_MOST_WATCHED);
}
