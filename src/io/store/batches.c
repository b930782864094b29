#include "io/store/batches.h"

#include "io/store/sql.h"

#define SINCE_FRESH(runs)                                                                          \
    "SELECT id FROM batches WHERE " runs " AND id >="                                              \
    " (SELECT ifnull(max(id), 0) FROM batches WHERE " runs " AND NOT resumed) ORDER BY id"

typedef struct {
    char *digest;
    char **variables;
} Environment;

static const Field environment_fields[] = {
    FIELD(Environment, "digest", BYTES, digest),
    FIELD(Environment, "variables", WORDS, variables),
    {0},
};

static int64_t add_environment(Store *store, const char *const *environment)
{
    g_autoptr(GBytes) bytes = words_to_bytes(environment);
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    int64_t id = SQL_NUMBER(store, "SELECT id FROM environments WHERE digest = ?", "s", digest);
    return id ? id
              : sql_insert(store, environment_fields, "INSERT INTO environments",
                           &(Environment){digest, (char **)environment});
}

void store_add_batch(Store *store, Batch *batch, const char *const *environment)
{
    batch->environment = batch->attached ? BATCH_IN_CLIENT : add_environment(store, environment);
    batch->id = 0;
    batch->id = sql_insert(store, batch_fields, "INSERT INTO batches", batch);
}

void store_save_batch(Store *store, Batch *batch)
{
    int64_t id = sql_insert(store, batch_fields, "REPLACE INTO batches", batch);
    batch->id = batch->id ? batch->id : id;
}

void store_move_batch(Store *store, const Batch *batch, int64_t lane)
{
    SQL_CHANGE(store, "UPDATE batches SET surroundings = ? WHERE id = ?", "ii", batch->surroundings,
               batch->id);
    SQL_CHANGE(store, "UPDATE jobs SET lane = ? WHERE batch = ?", "ii", lane, batch->id);
}

int64_t store_batch_of_token(Store *store, const char *token)
{
    return SQL_NUMBER(store, "SELECT id FROM batches WHERE token = ?", "s", token);
}

Batch *store_batch(Store *store, int64_t id)
{
    Batch *batch = NULL;
    sqlite3_stmt *query = sql_query(store, batch_fields, "FROM batches WHERE id = ?", "i", id);
    while (sql_row(store, query))
        sql_read(store, query, batch_fields, batch = batch_new());
    return batch;
}

char **store_environment(Store *store, int64_t id)
{
    Environment found = {0};
    sqlite3_stmt *query =
        sql_query(store, environment_fields, "FROM environments WHERE id = ?", "i", id);
    while (sql_row(store, query))
        sql_read(store, query, environment_fields, &found);
    g_free(found.digest);
    return found.variables;
}

GArray *store_open_runs(Store *store)
{
    return SQL_NUMBERS(store,
                       "SELECT id FROM batches INDEXED BY batches_by_list"
                       " WHERE attached AND environment <> 0",
                       "");
}

static void release_environment(Store *store, int64_t batch)
{
    int64_t id = SQL_NUMBER(store, "SELECT environment FROM batches WHERE id = ?", "i", batch);
    SQL_CHANGE(store, "UPDATE batches SET environment = 0 WHERE id = ?", "i", batch);
    SQL_CHANGE(store,
               "DELETE FROM environments"
               " WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM batches WHERE environment = ?1)",
               "i", id);
}

GArray *store_runs_of_list(Store *store, int64_t list)
{
    return SQL_NUMBERS(store, SINCE_FRESH("attached AND list = ?1"), "i", list);
}

GArray *store_runs_of_joblog(Store *store, int64_t joblog)
{
    return SQL_NUMBERS(store, SINCE_FRESH("joblog <> 0 AND joblog = ?1"), "i", joblog);
}

bool store_close_run(Store *store, int64_t batch, const char *reason, double now, int64_t most)
{
    if (SQL_CHANGE(store, "DELETE FROM batches WHERE id = ? AND is_exec", "i", batch)) {
        SQL_CHANGE(store, "DELETE FROM jobs WHERE batch = ?", "i", batch);
        return true;
    }
    if (SQL_CHANGE(store,
                   "UPDATE jobs SET state = 4, reason = ?, ended = ?"
                   " WHERE id IN (SELECT id FROM jobs WHERE batch = ? AND state = 0 LIMIT ?)",
                   "sdii", reason, now, batch, most) == most)
        return false;
    release_environment(store, batch);
    return true;
}

void store_drop_batch_if_empty(Store *store, int64_t batch)
{
    if (SQL_NUMBER(store, "SELECT 1 FROM jobs WHERE batch = ? LIMIT 1", "i", batch))
        return;
    release_environment(store, batch);
    SQL_CHANGE(store, "DELETE FROM batches WHERE id = ?", "i", batch);
}

GArray *store_named_groups(Store *store)
{
    return sql_read_all(store, sql_query(store, named_group_fields, "FROM named_groups", ""),
                        named_group_fields, sizeof(NamedGroup));
}

void store_save_named_group(Store *store, const NamedGroup *group)
{
    if (group->limit || group->flow)
        sql_insert(store, named_group_fields, "REPLACE INTO named_groups", group);
    else
        SQL_CHANGE(store, "DELETE FROM named_groups WHERE name = ?", "s", group->name);
}
