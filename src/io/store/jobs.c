#include "io/store/jobs.h"

#include <math.h>

#include "io/store/batches.h"
#include "io/store/sql.h"

#define READY "state = 0 AND paused = 0 AND blocked = 0"
#define IN_LANE "FROM jobs WHERE lane = ?1 AND retry_at = 0 AND " READY
#define START_ORDER " ORDER BY priority DESC, rank DESC, id"
#define BACKING_OFF "FROM jobs WHERE lane = ?1 AND retry_at > 0 AND " READY
#define UNFINISHED "FROM jobs INDEXED BY jobs_unfinished WHERE state < 2"
/* The rows that one step of a search through all jobs reads. A judgement: a step must be brief,
 * since the daemon serves nobody meanwhile. */
#define WINDOW 20000

static GPtrArray *collect(Store *store, sqlite3_stmt *query)
{
    GPtrArray *jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_unref);
    while (sql_row(store, query)) {
        Job *job = job_new();
        /* The job stays, since it may still run or has to be reported as failed. */
        if (!sql_read(store, query, job_fields, job))
            for (size_t i = 0; i < SIGNATURE_SIZES; i++)
                job->signature.sizes[i] = NAN;
        g_ptr_array_add(jobs, job);
    }
    return jobs;
}

#define SELECT_JOBS(store, ...) collect(store, sql_query(store, job_fields, __VA_ARGS__))

void store_save_job(Store *store, Job *job)
{
    if (job->is_exec && job_has_ended(job)) {
        SQL_CHANGE(store, "DELETE FROM jobs WHERE id = ?", "i", job->id);
        return;
    }
    int64_t id = sql_insert(store, job_fields, "REPLACE INTO jobs", job);
    job->id = job->id ? job->id : id;
}

Job *store_job(Store *store, int64_t id)
{
    g_autoptr(GPtrArray) jobs = SELECT_JOBS(store, "FROM jobs WHERE id = ?", "i", id);
    return jobs->len ? job_ref(jobs->pdata[0]) : NULL;
}

GArray *store_ids_after(Store *store, int64_t id, bool ended_too, int64_t most)
{
    return SQL_NUMBERS(store,
                       ended_too ? "SELECT id FROM jobs WHERE id > ? ORDER BY id LIMIT ?"
                                 : "SELECT id " UNFINISHED " AND id > ? ORDER BY id LIMIT ?",
                       "ii", id, most);
}

/* The inner query skips ids, which is much quicker than skipping whole jobs. */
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
    for (int64_t state = 0; state < JOB_STATES; state++)
        counts[state] =
            SQL_NUMBER(store, "SELECT jobs FROM job_counts WHERE state = ?", "i", state);
}

int64_t store_unpause_jobs(Store *store, int64_t most)
{
    return SQL_CHANGE(store,
                      "UPDATE jobs SET paused = 0 WHERE id IN (SELECT id FROM jobs"
                      " INDEXED BY jobs_paused WHERE state < 2 AND paused LIMIT ?)",
                      "i", most);
}

GArray *store_ready_lanes(Store *store)
{
    /* Jumps through the index from one lane to the next. DISTINCT could read every job. */
    return SQL_NUMBERS(store,
                       "WITH RECURSIVE lanes (found) AS (SELECT min(lane) FROM jobs WHERE " READY
                       " UNION ALL SELECT (SELECT min(lane) FROM jobs WHERE lane > found AND " READY
                       ") FROM lanes WHERE found NOTNULL)"
                       " SELECT found FROM lanes WHERE found NOTNULL",
                       "");
}

GPtrArray *store_ready_jobs(Store *store, int64_t lane, int64_t most)
{
    return SELECT_JOBS(store, IN_LANE START_ORDER " LIMIT ?", "ii", lane, most);
}

GArray *store_ready_ids(Store *store, int64_t lane)
{
    return SQL_NUMBERS(store, "SELECT id " IN_LANE START_ORDER, "i", lane);
}

int64_t store_count_ready_before(Store *store, const Job *job)
{
    return SQL_NUMBER(store, "SELECT count(*) " IN_LANE " AND (priority, rank, -id) > (?, ?, ?)",
                      "iiii", job->lane, job->priority, job->rank, -job->id);
}

double store_next_retry(Store *store, int64_t lane, bool *has_failed)
{
    double time = INFINITY;
    sqlite3_stmt *query = sql_query(
        store, NULL, "SELECT retry_at, tries " BACKING_OFF " ORDER BY retry_at LIMIT 1", "i", lane);
    for (*has_failed = false; sql_row(store, query); *has_failed = sqlite3_column_int(query, 1))
        time = sqlite3_column_double(query, 0);
    return time;
}

void store_end_backoff(Store *store, int64_t lane, double until, int64_t most)
{
    SQL_CHANGE(store,
               "UPDATE jobs SET retry_at = 0"
               " WHERE id IN (SELECT id " BACKING_OFF " AND retry_at <= ? LIMIT ?)",
               "idi", lane, until, most);
}

int64_t store_first_job_of(Store *store, int64_t batch)
{
    /* State by state, since the index then gives each at once. */
    return SQL_NUMBER(store,
                      "SELECT min((SELECT min(id) FROM jobs WHERE batch = ?"
                      " AND state = job_counts.state)) FROM job_counts",
                      "i", batch);
}

int64_t store_last_job_of(Store *store, int64_t batch, JobStates states)
{
    return SQL_NUMBER(store,
                      "SELECT max((SELECT max(id) FROM jobs WHERE batch = ?"
                      " AND state = job_counts.state)) FROM job_counts WHERE ? >> state & 1",
                      "ii", batch, (int64_t)states);
}

int64_t store_count_jobs_of(Store *store, int64_t batch, JobState either, JobState other)
{
    return SQL_NUMBER(store, "SELECT count(*) FROM jobs WHERE batch = ? AND state IN (?, ?)", "iii",
                      batch, (int64_t)either, (int64_t)other);
}

int64_t store_last_number_of(Store *store, int64_t batch)
{
    return SQL_NUMBER(store, "SELECT number FROM jobs WHERE id = ?", "i",
                      store_last_job_of(store, batch, STATES_ALL));
}

GArray *store_succeeded_of(Store *store, int64_t batch, int64_t above, int64_t most)
{
    return SQL_NUMBERS(
        store, "SELECT id FROM jobs WHERE batch = ? AND state = 2 AND id > ? ORDER BY id LIMIT ?",
        "iii", batch, above, most);
}

int64_t store_window_end(Store *store, int64_t above)
{
    return SQL_NUMBER(store,
                      "SELECT max(id) FROM (SELECT id FROM jobs WHERE id > ? ORDER BY id LIMIT ?)",
                      "ii", above, (int64_t)WINDOW);
}

GArray *store_results_of(Store *store, int64_t batch, int64_t above, int64_t last)
{
    return SQL_NUMBERS(store,
                       "SELECT id FROM jobs WHERE id > ? AND id <= ? AND +batch = ? AND state > 1"
                       " AND (tries OR state <> 4) ORDER BY id",
                       "iii", above, last, batch);
}

GPtrArray *store_unfinished_submitted(Store *store, int64_t below, int64_t most)
{
    return SELECT_JOBS(store, UNFINISHED " AND lane < 0 AND id < ? ORDER BY id DESC LIMIT ?", "ii",
                       below, most);
}

GArray *store_unblocked_submitted(Store *store, int64_t most)
{
    return SQL_NUMBERS(store,
                       "SELECT id FROM jobs INDEXED BY jobs_submitted"
                       " WHERE state < 2 AND lane < 0 AND blocked = 0 LIMIT ?",
                       "i", most);
}

GArray *store_unreported_failures(Store *store, int64_t above, int64_t most)
{
    return SQL_NUMBERS(store,
                       "SELECT id FROM jobs INDEXED BY jobs_unreported WHERE state IN (3, 5)"
                       " AND lane < 0 AND NOT reported AND id > ? ORDER BY id LIMIT ?",
                       "ii", above, most);
}

void store_mark_reported(Store *store, int64_t job)
{
    SQL_CHANGE(store, "UPDATE jobs SET reported = 1 WHERE id = ? AND state > 2", "i", job);
}

GArray *store_jobs_ended_before(Store *store, double time, int64_t above, int64_t last,
                                int64_t most)
{
    return SQL_NUMBERS(store,
                       "SELECT id FROM jobs WHERE id > ? AND id <= ? AND state > 1"
                       " AND ifnull(ended, 0) <= ? AND NOT EXISTS"
                       " (SELECT 1 FROM batches WHERE batches.id = lane AND environment <> 0)"
                       " ORDER BY id LIMIT ?",
                       "iidi", above, last, time, most);
}

int64_t store_log_bytes(Store *store)
{
    return SQL_NUMBER(store, "SELECT total(log_bytes) FROM jobs WHERE log_bytes > 0", "");
}

GArray *store_biggest_logs(Store *store, int64_t least_bytes, int64_t most)
{
    return SQL_NUMBERS(store,
                       "SELECT id FROM jobs WHERE log_bytes > 0 AND log_bytes >= ?"
                       " ORDER BY log_bytes DESC, id LIMIT ?",
                       "ii", least_bytes, most);
}

GArray *store_oldest_logs(Store *store, int64_t most)
{
    return SQL_NUMBERS(
        store, "SELECT id FROM jobs INDEXED BY jobs_logged WHERE log_bytes > 0 ORDER BY id LIMIT ?",
        "i", most);
}

void store_remove_job(Store *store, const Job *job)
{
    SQL_CHANGE(store, "DELETE FROM jobs WHERE id = ?", "i", job->id);
    SQL_CHANGE(store, "DELETE FROM dependencies WHERE job = ?", "i", job->id);
    store_drop_batch_if_empty(store, job->batch);
}
