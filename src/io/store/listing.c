#include "io/store/listing.h"

#include <math.h>

#include "base/run.h"
#include "io/store/sql.h"

#define HAS_JOB(states) "EXISTS (SELECT 1 FROM jobs WHERE batch = batches.id AND state " states ")"
/* The states are spelt out as a list, so that the index serves each of them. */
#define WITH_STATES                                                                                \
    "FROM batches WHERE " HAS_JOB("IN (SELECT state FROM job_counts WHERE ?1 >> state & 1)")
/* 0 with running jobs, 1 with queued ones, and else 2. */
#define STAGE "ifnull((SELECT 1 - max(state) FROM jobs WHERE batch = batches.id AND state < 2), 2)"

GArray *store_batches_with(Store *store, JobStates states, Slice slice)
{
    return SQL_NUMBERS(store,
                       "SELECT id, " STAGE " AS stage " WITH_STATES
                       " ORDER BY 2, iif(stage = 1, -priority, 0), iif(stage < 2, id, -id)"
                       " LIMIT ?2 OFFSET ?3",
                       "iii", (int64_t)states, slice.most, slice.offset);
}

int64_t store_count_batches_with(Store *store, JobStates states)
{
    return SQL_NUMBER(store, "SELECT count(*) " WITH_STATES, "i", (int64_t)states);
}

double store_end_of_batch(Store *store, int64_t batch)
{
    int64_t milliseconds =
        SQL_NUMBER(store, "SELECT 1000 * max(ended) FROM jobs WHERE batch = ?", "i", batch);
    return milliseconds ? (double)milliseconds / 1000 : NAN;
}

GArray *store_ids_in_batch(Store *store, int64_t batch, JobState state, Slice slice)
{
    return SQL_NUMBERS(
        store, "SELECT id FROM jobs WHERE batch = ? AND state = ? ORDER BY id LIMIT ? OFFSET ?",
        "iiii", batch, (int64_t)state, slice.most, slice.offset);
}

GArray *store_select(Store *store, const Selection *selection, int64_t above, int64_t last,
                     int64_t most)
{
    return SQL_NUMBERS(
        store,
        "SELECT id FROM jobs NOT INDEXED WHERE id > ?1 AND id <= ?2"
        " AND (?3 >> state & 1 OR (?3 & ?4 AND paused AND state < 2))"
        " AND ?5 IN (0, batch) AND ?6 IN (0, number) AND (NOT ?7 OR lane < 0)"
        " AND (?8 || ?9 = '' OR EXISTS (SELECT 1 FROM batches WHERE batches.id = batch"
        " AND (?8 = '' OR name = ?8 OR name GLOB ?8) AND ?9 IN ('', group_name)))"
        " ORDER BY id LIMIT ?10",
        "iiiiiiissi", above, last, selection->states, (int64_t)STATES_PAUSED, selection->batch,
        selection->number, (int64_t)selection->only_submitted,
        selection->name ? selection->name : "", selection->group ? selection->group : "", most);
}

GArray *store_failed_ids(Store *store, Slice slice)
{
    return SQL_NUMBERS(store,
                       "SELECT id FROM jobs WHERE batch IN (SELECT id FROM batches)"
                       " AND state IN (3, 5) ORDER BY +id DESC LIMIT ? OFFSET ?",
                       "ii", slice.most, slice.offset);
}

/* A run does not name its job, but has the very same moment as its end. */
Profile store_profile_of(Store *store, const Job *job)
{
    g_autoptr(GArray) runs = sql_read_all(
        store,
        sql_query(store, run_fields, "FROM runs WHERE like_exact = ? AND batch = ? AND ended = ?",
                  "iid", job->signature.key[MATCH_EXACT], job->batch, job->ended),
        run_fields, sizeof(Run));
    const Run *run = runs->len ? &g_array_index(runs, Run, 0) : NULL;
    return run && run_is_sound(run) ? run->profile : (Profile){0};
}
