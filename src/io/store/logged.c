#include "io/store/logged.h"

#include <math.h>

#include "io/store/models.h"
#include "io/store/sql.h"

#define TRAFFIC_FIELD(member) FIELD(QueueTraffic, #member, REAL, history.member)

static const Field traffic_fields[] = {
    NAMED_FIELD(QueueTraffic, BYTES, name),
    NAMED_FIELD(QueueTraffic, REAL, processors),
    TRAFFIC_FIELD(first_arrival),
    TRAFFIC_FIELD(last_arrival),
    TRAFFIC_FIELD(arrivals),
    TRAFFIC_FIELD(cpus),
    TRAFFIC_FIELD(ended),
    TRAFFIC_FIELD(seconds),
    {0},
};

static bool finds_same(Store *store, const char *query, const LoggedJob *job)
{
    sqlite3_stmt *rows =
        sql_query(store, logged_fields, query, "dsdd", job->submit, job->id, job->run, job->start);
    bool found = false;
    while (sql_row(store, rows)) {
        LoggedJob known = {0};
        sql_read(store, rows, logged_fields, &known);
        found |= known.id && known.user && known.name && logged_is_same(&known, job);
        fields_clear(logged_fields, &known);
    }
    return found;
}

#define LIKE_ROWS "FROM logged WHERE submit = ?1 AND job = ?2 AND run = ?3"

static bool has_logged(Store *store, const LoggedJob *job)
{
    if (!SQL_NUMBER(store, "SELECT 1 " LIKE_ROWS " LIMIT 1", "dsd", job->submit, job->id, job->run))
        return false;
    if (isnan(job->start))
        return finds_same(store, LIKE_ROWS " AND ?4 IS NULL", job);
    /* Two lookups in the index, since an array may have very many tasks with one id. */
    return finds_same(store, LIKE_ROWS " AND start = ?4", job) ||
           finds_same(store, LIKE_ROWS " AND start IS NULL AND ?4 NOT NULL", job);
}

bool store_add_logged(Store *store, const LoggedJob *job)
{
    return !has_logged(store, job) &&
           sql_insert(store, logged_fields, "INSERT OR IGNORE INTO logged", job) != 0;
}

/* The query gives the newest first. */
static JobLog *read_log(Store *store, sqlite3_stmt *query)
{
    JobLog *log = job_log_new();
    while (sql_row(store, query)) {
        LoggedJob job = {0};
        sql_read(store, query, logged_fields, &job);
        if (job.id && job.user && job.name && job.queue && job.account && job.comment &&
            job.run > 0)
            job_log_add(log, &job);
        fields_clear(logged_fields, &job);
    }
    LoggedJob *jobs = (LoggedJob *)log->jobs->data;
    for (guint first = 0, last = log->jobs->len; first + 1 < last; first++, last--) {
        LoggedJob held = jobs[first];
        jobs[first] = jobs[last - 1];
        jobs[last - 1] = held;
    }
    return log;
}

JobLog *store_latest_logged(Store *store, int64_t most)
{
    return read_log(store,
                    sql_query(store, logged_fields,
                              "FROM logged ORDER BY submit DESC, rowid DESC LIMIT ?", "i", most));
}

#define ENDED_LAST(condition) "FROM logged WHERE " condition " ORDER BY ended DESC LIMIT ?3"

JobLog *store_logged_like(Store *store, const char *user, const char *name, int64_t most)
{
    const char *text = !name   ? ENDED_LAST("user = ?1")
                       : !user ? ENDED_LAST("name = ?2")
                       : *name ? ENDED_LAST("+user = ?1 AND name = ?2")
                               : ENDED_LAST("user = ?1 AND +name = ?2");
    return read_log(store, sql_query(store, logged_fields, text, "ssi", user, name, most));
}

double store_last_submission(Store *store)
{
    return (double)SQL_NUMBER(store, "SELECT max(submit) FROM logged", "");
}

int64_t store_revision(Store *store)
{
    return SQL_NUMBER(store, "PRAGMA data_version", "");
}

void store_add_timing(Store *store, const Timing *timing)
{
    sql_insert(store, timing_fields, "INSERT INTO timings", timing);
}

#define NEWEST(column) "FROM timings WHERE " column " = ? ORDER BY ended DESC LIMIT ?"

GArray *store_like_timings(Store *store, MatchLevel level, int64_t key)
{
    static const char *const queries[MATCH_LEVELS] = SQL_FOR_EACH_MATCH_LEVEL(NEWEST);
    return sql_read_all(
        store,
        sql_query(store, timing_fields, queries[level], "ii", key, (int64_t)TIMINGS_AT_LEVEL),
        timing_fields, sizeof(Timing));
}

void store_save_traffic(Store *store, const QueueTraffic *traffic)
{
    sql_insert(store, traffic_fields, "REPLACE INTO queues", traffic);
}

bool store_traffic(Store *store, const char *name, QueueTraffic *traffic)
{
    const Field *numbers = traffic_fields + 1;
    sqlite3_stmt *query = sql_query(store, numbers, "FROM queues WHERE name = ?", "s", name);
    bool found = false;
    for (; sql_row(store, query); found = true)
        sql_read(store, query, numbers, traffic);
    return found;
}

#define DELETE_SOME(table)                                                                         \
    "DELETE FROM " table " WHERE rowid IN (SELECT rowid FROM " table " LIMIT ?)"

bool store_forget_logged(Store *store, int64_t most, int64_t *count)
{
    store_forget_models(store);
    sql_script(store, "DELETE FROM queues");
    int64_t timings = SQL_CHANGE(store, DELETE_SOME("timings"), "i", most);
    int64_t jobs = SQL_CHANGE(store, DELETE_SOME("logged"), "i", most);
    *count += jobs;
    return timings == most || jobs == most;
}
