#include "store/jobs.h"

#include "store/batches.h"
#include "store/sql.h"

#define READY "state = 0 AND paused = 0 AND blocked = 0"
#define IN_LANE "FROM jobs WHERE lane = ? AND " READY " ORDER BY priority DESC, id"
#define UNFINISHED "FROM jobs INDEXED BY jobs_unfinished WHERE state < 2"
#define UNFINISHED_SUBMITTED "FROM jobs INDEXED BY jobs_submitted WHERE state < 2 AND lane < 0"

static GPtrArray *collect(Store *store, sqlite3_stmt *query)
{
    GPtrArray *jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_unref);
    while (sql_row(store, query)) {
        Job *job = job_new();
        sql_read(query, job_fields, job);
        g_ptr_array_add(jobs, job);
    }
    return jobs;
}

#define SELECT_JOBS(store, ...) collect(store, sql_query(store, job_fields, __VA_ARGS__))

void store_save_job(Store *store, Job *job)
{
    int64_t id = sql_insert(store, job_fields, "REPLACE INTO jobs", job);
    job->id = job->id ? job->id : id;
}

Job *store_job(Store *store, int64_t id)
{
    g_autoptr(GPtrArray) jobs = SELECT_JOBS(store, "FROM jobs WHERE id = ?", "i", id);
    return jobs->len ? job_ref(jobs->pdata[0]) : NULL;
}

GPtrArray *store_jobs_after(Store *store, int64_t id, bool ended_too, int64_t most)
{
    return SELECT_JOBS(store,
                       ended_too ? "FROM jobs WHERE id > ? ORDER BY id LIMIT ?"
                                 : UNFINISHED " AND id > ? ORDER BY id LIMIT ?",
                       "ii", id, most);
}

/* The inner query passes over ids, which is much quicker than over whole jobs. */
#define PAGE_OF(jobs, order)                                                                       \
    "FROM jobs WHERE id IN (SELECT id " jobs " ORDER BY " order " LIMIT ? OFFSET ?) ORDER "        \
    "BY " order

GPtrArray *store_jobs_at(Store *store, JobStage stage, int64_t offset, int64_t most)
{
    static const char *const queries[JOB_STAGES] = {
        [STAGE_QUEUED] = PAGE_OF(UNFINISHED " AND state = 0", "priority DESC, id"),
        [STAGE_RUNNING] = PAGE_OF(UNFINISHED " AND state = 1", "id"),
        [STAGE_ENDED] = PAGE_OF("FROM jobs WHERE state > 1", "id DESC")};
    return SELECT_JOBS(store, queries[stage], "ii", most, offset);
}

GPtrArray *store_running_jobs(Store *store)
{
    return SELECT_JOBS(store, UNFINISHED " AND state = 1 ORDER BY id", "");
}

GPtrArray *store_blocked_jobs(Store *store, int64_t most)
{
    return SELECT_JOBS(store,
                       "FROM jobs WHERE id IN (SELECT job FROM dependencies) AND state = 0"
                       " ORDER BY id LIMIT ?",
                       "i", most);
}

void store_count_states(Store *store, int64_t counts[JOB_STATES])
{
    memset(counts, 0, JOB_STATES * sizeof *counts);
    sqlite3_stmt *query = sql_query(store, NULL, "SELECT state FROM jobs", "");
    while (sql_row(store, query))
        counts[MIN((uint64_t)sqlite3_column_int64(query, 0), JOB_LOST)]++;
}

void store_unpause_jobs(Store *store)
{
    SQL_CHANGE(store, "UPDATE jobs SET paused = 0 WHERE state < 2 AND paused", "");
}

GArray *store_ready_lanes(Store *store)
{
    /* Hops from lane to lane, where DISTINCT could read every job. */
    return SQL_NUMBERS(store,
                       "WITH RECURSIVE lanes (found) AS (SELECT min(lane) FROM jobs WHERE " READY
                       " UNION ALL SELECT (SELECT min(lane) FROM jobs WHERE lane > found AND " READY
                       ") FROM lanes WHERE found NOTNULL)"
                       " SELECT found FROM lanes WHERE found NOTNULL",
                       "");
}

GPtrArray *store_ready_jobs(Store *store, int64_t lane, int64_t most)
{
    return SELECT_JOBS(store, IN_LANE " LIMIT ?", "ii", lane, most);
}

GArray *store_ready_ids(Store *store, int64_t lane)
{
    return SQL_NUMBERS(store, "SELECT id " IN_LANE, "i", lane);
}

int64_t store_count_ready_before(Store *store, const Job *job)
{
    return SQL_NUMBER(store,
                      "SELECT count(*) FROM jobs WHERE lane = ?1 AND " READY
                      " AND (priority > ?2 OR (priority = ?2 AND id < ?3))",
                      "iii", job->lane, job->priority, job->id);
}

int64_t store_first_job_of(Store *store, int64_t batch)
{
    return SQL_NUMBER(store, "SELECT min(id) FROM jobs WHERE batch = ?", "i", batch);
}

int64_t store_count_jobs_of(Store *store, int64_t batch, JobState either, JobState other)
{
    return SQL_NUMBER(store, "SELECT count(*) FROM jobs WHERE batch = ? AND state IN (?, ?)", "iii",
                      batch, (int64_t)either, (int64_t)other);
}

GArray *store_succeeded_in_list(Store *store, int64_t list)
{
    return SQL_NUMBERS(store,
                       "SELECT jobs.id FROM batches JOIN jobs ON batch = batches.id"
                       " WHERE attached AND list = ?1 AND state = 2 AND batches.id >="
                       " (SELECT ifnull(max(id), 0) FROM batches"
                       "  WHERE attached AND list = ?1 AND NOT resumed)",
                       "i", list);
}

GPtrArray *store_unfinished_submitted(Store *store)
{
    return SELECT_JOBS(store, UNFINISHED_SUBMITTED " ORDER BY id", "");
}

bool store_has_unfinished(Store *store)
{
    return SQL_NUMBER(store, "SELECT 1 " UNFINISHED_SUBMITTED " LIMIT 1", "");
}

GArray *store_unreported_failures(Store *store)
{
    return SQL_NUMBERS(
        store, "SELECT id FROM jobs WHERE state IN (3, 5) AND lane < 0 AND NOT reported", "");
}

void store_mark_reported(Store *store, int64_t job)
{
    SQL_CHANGE(store, "UPDATE jobs SET reported = 1 WHERE id = ? AND state > 2", "i", job);
}

void store_add_dependency(Store *store, int64_t job, int64_t needs)
{
    SQL_CHANGE(store, "REPLACE INTO dependencies (job, needs) VALUES (?, ?)", "ii", job, needs);
}

GArray *store_needs_of(Store *store, int64_t job)
{
    return SQL_NUMBERS(store, "SELECT needs FROM dependencies WHERE job = ? ORDER BY 1", "i", job);
}

static bool unblock_dependants(Store *store, int64_t job)
{
    SQL_CHANGE(store,
               "UPDATE jobs SET blocked ="
               " EXISTS (SELECT 1 FROM dependencies WHERE job = id AND needs <> ?1)"
               " WHERE id IN (SELECT job FROM dependencies WHERE needs = ?1)",
               "i", job);
    return SQL_CHANGE(store, "DELETE FROM dependencies WHERE needs = ?", "i", job);
}

bool store_settle_dependants(Store *store, const Job *job)
{
    if (!SQL_NUMBER(store, "SELECT 1 FROM dependencies WHERE needs = ? LIMIT 1", "i", job->id))
        return false;
    if (job->state == JOB_DONE)
        return unblock_dependants(store, job->id);
    return SQL_CHANGE(
        store,
        "WITH RECURSIVE doomed (job, needs) AS (VALUES (?1, 0) UNION"
        " SELECT d.job, d.needs FROM doomed JOIN dependencies d ON d.needs = doomed.job"
        " JOIN jobs ON id = d.job AND state = 0)"
        " UPDATE jobs SET state = 4, ended = ?2, reason ="
        " format('it was to run after job %d, which %s', needs, iif(needs = ?1, ?3, 'did not run'))"
        " FROM doomed WHERE id = doomed.job AND state = 0",
        "ids", job->id, job->ended, job_state_verb((JobState)job->state));
}

GArray *store_jobs_ended_before(Store *store, double time, int64_t most)
{
    return SQL_NUMBERS(store,
                       "SELECT id FROM jobs WHERE state > 1 AND ifnull(ended, 0) <= ? AND"
                       " lane NOT IN (SELECT id FROM batches WHERE attached AND environment > 0)"
                       " LIMIT ?",
                       "di", time, most);
}

GArray *store_logs_beyond(Store *store, double bytes, int64_t most)
{
    return SQL_NUMBERS(store,
                       "SELECT id FROM (SELECT id, total(output_bytes) OVER (ORDER BY ended DESC)"
                       " AS with_newer FROM jobs WHERE logged AND output_bytes > 0)"
                       " WHERE with_newer > ? LIMIT ?",
                       "di", bytes, most);
}

void store_remove_job(Store *store, const Job *job)
{
    SQL_CHANGE(store, "DELETE FROM jobs WHERE id = ?", "i", job->id);
    SQL_CHANGE(store, "DELETE FROM dependencies WHERE job = ?", "i", job->id);
    store_drop_batch_if_empty(store, job->batch);
}
