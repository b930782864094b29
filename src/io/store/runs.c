#include "io/store/runs.h"

#include <math.h>

#include "io/store/sql.h"

typedef struct {
    int64_t match_level;
    int64_t key;
    double updated;
    SlowdownStats slowdown_stats;
} SlowdownStatsRow;

static const Layout level_layout[] = {
    LAYOUT_NUMBER(SlowdownLevel, runs, double),    LAYOUT_NUMBER(SlowdownLevel, count, double),
    LAYOUT_NUMBER(SlowdownLevel, mean, double),    LAYOUT_NUMBER(SlowdownLevel, variance, double),
    LAYOUT_NUMBER(SlowdownLevel, serial, int64_t), {0},
};

static const Layout slowdown_stats_layout[] = {
    LAYOUT_ARRAY(SlowdownStats, levels, SlowdownLevel, [13], level_layout),
    LAYOUT_NUMBER(SlowdownStats, runs, int64_t),
    {0},
};

static const Layout ramp_layout[] = {
    LAYOUT_NUMBER(Ramp, limit, double),         LAYOUT_NUMBER(Ramp, base_seconds, double),
    LAYOUT_NUMBER(Ramp, base_jobs, double),     LAYOUT_NUMBER(Ramp, shortest, double),
    LAYOUT_NUMBER(Ramp, gaps, double),          LAYOUT_NUMBER(Ramp, gap_mean, double),
    LAYOUT_NUMBER(Ramp, gap_variance, double),  LAYOUT_NUMBER(Ramp, round_jobs, double),
    LAYOUT_NUMBER(Ramp, round_lengths, double), LAYOUT_NUMBER(Ramp, round_job_seconds, double),
    LAYOUT_NUMBER(Ramp, round_seconds, double), LAYOUT_NUMBER(Ramp, flat_rounds, double),
    LAYOUT_NUMBER(Ramp, ceiling, double),       LAYOUT_NUMBER(Ramp, ceiling_jobs, double),
    LAYOUT_NUMBER(Ramp, alarm, double),         LAYOUT_NUMBER(Ramp, failure_rate, double),
    LAYOUT_NUMBER(Ramp, narrow_jobs, double),   {0},
};

static const Field slowdown_stats_fields[] = {
    FIELD(SlowdownStatsRow, "likeness", INTEGER, match_level),
    FIELD(SlowdownStatsRow, "like_key", INTEGER, key),
    FIELD(SlowdownStatsRow, "updated", REAL, updated),
    PACKED_FIELD(SlowdownStatsRow, "levels", slowdown_stats, slowdown_stats_layout),
    PACKED_FIELD(SlowdownStatsRow, "ramp", slowdown_stats.ramp, ramp_layout),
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

#define LATEST(column, count) "FROM runs WHERE " column " = ?1 ORDER BY id DESC LIMIT " count
#define NEWEST(column)                                                                             \
    "FROM runs WHERE id IN (SELECT id " LATEST(                                                    \
        column, "?2 - 1") ") OR id = (SELECT id FROM "                                             \
                          "(SELECT id, "                                                           \
                          "peak_memory " LATEST(column, "?3") " OFFSET ?2 - 1) "                   \
                                                              "ORDER BY peak_memory "              \
                                                              "DESC, id DESC LIMIT "               \
                                                              "1) ORDER BY id DESC"

GArray *store_like_runs(Store *store, MatchLevel level, int64_t key)
{
    static const char *const queries[MATCH_LEVELS] = SQL_FOR_EACH_MATCH_LEVEL(NEWEST);
    return read_sound(store, sql_query(store, run_fields, queries[level], "iii", key,
                                       (int64_t)MOST_SIMILAR_RUNS, (int64_t)STORE_PEAK_RUNS));
}

int64_t store_count_runs(Store *store)
{
    return SQL_NUMBER(store, "SELECT count(*) FROM runs", "");
}

SlowdownStats store_slowdown_stats(Store *store, MatchLevel level, int64_t key)
{
    SlowdownStatsRow row = {0};
    sqlite3_stmt *query =
        sql_query(store, slowdown_stats_fields, "FROM crowding WHERE likeness = ? AND like_key = ?",
                  "ii", (int64_t)level, key);
    while (sql_row(store, query))
        sql_read(store, query, slowdown_stats_fields, &row);
    if (slowdown_stats_is_sound(&row.slowdown_stats))
        return row.slowdown_stats;
    sql_warn_of_damage(store, "crowding");
    return (SlowdownStats){0};
}

void store_save_slowdown_stats(Store *store, MatchLevel level, int64_t key,
                               const SlowdownStats *slowdown_stats, double now)
{
    sql_insert(store, slowdown_stats_fields, "REPLACE INTO crowding",
               &(SlowdownStatsRow){level, key, now, *slowdown_stats});
}

#define PAST_QUOTA(kind)                                                                           \
    "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE " kind                                \
    " ORDER BY id DESC LIMIT ? OFFSET ?)"

bool store_forget_before(Store *store, double time, int64_t most, int64_t *count)
{
    /* Runs are stored as they end, so those that are due come first. */
    int64_t runs =
        SQL_CHANGE(store,
                   "DELETE FROM runs WHERE id IN (SELECT id FROM runs ORDER BY id LIMIT ?)"
                   " AND ended <= ?",
                   "id", most, time);
    runs += SQL_CHANGE(store, PAST_QUOTA("batch < 0"), "ii", most, (int64_t)STORE_MOST_RUNS);
    runs += SQL_CHANGE(store, PAST_QUOTA("batch >= 0"), "ii", most, (int64_t)STORE_MOST_RUNS);
    *count += runs;
    return runs ||
           SQL_CHANGE(store,
                      "DELETE FROM crowding WHERE (likeness, like_key) IN"
                      " (SELECT likeness, like_key FROM crowding WHERE updated <"
                      "  ifnull((SELECT ended FROM runs ORDER BY id LIMIT 1), 1e999) LIMIT ?)",
                      "i", most) == most;
}
