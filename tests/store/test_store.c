#include "check.h"
#include "io/store/batches.h"
#include "io/store/dependencies.h"
#include "io/store/jobs.h"
#include "io/store/runs.h"
#include "io/store/schema.h"
#include "io/store/sql.h"

static Store *open_store(bool shared)
{
    g_autofree char *path = scratch_file("store.db", NULL);
    g_autoptr(GError) error = NULL;
    Store *store = store_open(&(StoreAccess){.path = path, .name = path, .shared = shared}, &error);
    g_assert_no_error(error);
    return store;
}

static Job *add_job(Store *store, int64_t lane, int64_t priority, int64_t needs)
{
    Job *job = job_new();
    job->argv = g_strdupv((char **)WORDS("\xff'", "", "a\nb"));
    job->lane = lane;
    job->priority = priority;
    job->blocked = needs > 0;
    store_save_job(store, job);
    if (needs)
        store_add_dependency(store, job->id, needs, false);
    return job;
}

static void a_job_comes_back_as_it_was_also_without_wal(void)
{
    Store *store = open_store(true);
    store_begin(store, false);
    g_autoptr(Job) job = add_job(store, -1, 0, 0);
    g_assert_true(store_commit(store, NULL));
    g_autofree char *wal = scratch_file("store.db-wal", NULL);
    g_assert_false(g_file_test(wal, G_FILE_TEST_EXISTS));
    store_destroy(store);
    g_autoptr(Store) again = open_store(false);
    g_autoptr(Job) read = store_job(again, job->id);
    g_assert_cmpstrv(read->argv, job->argv);
    g_assert_true(isnan(read->started));
    g_assert_null(read->reason);
}

static void ready_jobs_come_by_priority_then_age(void)
{
    g_autoptr(Store) store = open_store(false);
    const int64_t jobs[][3] = {{-1, 0, 0}, {-1, 5, 0}, {7, 0, 0}, {-1, 9, 1}, {-1, 0, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        job_unref(add_job(store, jobs[i][0], jobs[i][1], jobs[i][2]));
    g_autoptr(GArray) lanes = store_ready_lanes(store);
    g_autoptr(GArray) ids = store_ready_ids(store, -1);
    const int64_t expected_lanes[] = {-1, 7}, expected_ids[] = {2, 1, 5};
    g_assert_cmpmem(lanes->data, lanes->len * sizeof(int64_t), expected_lanes,
                    sizeof expected_lanes);
    g_assert_cmpmem(ids->data, ids->len * sizeof(int64_t), expected_ids, sizeof expected_ids);
}

static int count_step(void *steps)
{
    ++*(int *)steps;
    return 0;
}

static void waiting_does_not_read_the_jobs_of_a_run(void)
{
    g_autoptr(Store) store = open_store(false);
    store_begin(store, false);
    for (int i = 0; i < 1000; i++)
        job_unref(add_job(store, 7, 0, 0));
    job_unref(add_job(store, -1, 0, 0));
    g_assert_true(store_commit(store, NULL));
    int steps = 0;
    sqlite3_progress_handler(store->db, 1, count_step, &steps);
    g_autoptr(GArray) unfinished = store_unblocked_submitted(store, 1);
    g_assert_cmpint(unfinished->len, ==, 1);
    g_assert_cmpint(steps, <, 100);
}

static void a_failed_statement_undoes_its_transaction(void)
{
    g_autoptr(Store) store = open_store(false);
    g_autoptr(Batch) batch = batch_new();
    batch->token = g_strdup("same");
    store_begin(store, false);
    store_add_batch(store, batch, WORDS("A=1"));
    store_add_batch(store, batch, WORDS("A=1"));
    job_unref(add_job(store, -1, 0, 0));
    g_assert_false(store_commit(store, NULL));
    g_assert_cmpint(store_batch_of_token(store, "same"), ==, 0);
    g_assert_null(store_job(store, 1));
    g_assert_true(store_check(store, NULL));
}

static void history_is_newest_first_and_expires(void)
{
    g_autoptr(Store) store = open_store(false);
    store_begin(store, false);
    for (int i = 1; i <= 50; i++) {
        Run run = steady_run(i, 0.5);
        run.ended = i;
        run.peak_memory = i == 50 ? NAN : 1;
        store_add_run(store, &run);
    }
    int64_t forgotten = 0;
    while (store_forget_before(store, 40, 7, &forgotten))
        continue;
    g_assert_cmpint(forgotten, ==, 40);
    g_assert_true(store_commit(store, NULL));
    g_autoptr(GArray) runs = store_like_runs(store, MATCH_SHAPE, 0);
    g_assert_cmpint(runs->len, ==, 9);
    g_assert_cmpfloat(g_array_index(runs, Run, 0).profile.seconds, ==, 49);
    g_assert_cmpfloat(run_cores(&g_array_index(runs, Run, 0)), ==, 0.5);
}

static void builds_push_no_other_runs_out(void)
{
    g_autoptr(Store) store = open_store(false);
    store_begin(store, false);
    store_add_run(store, &(Run){.batch = 1, .ended = 10});
    g_autofree char *many = g_strdup_printf(
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)"
        " INSERT INTO runs (batch, ended) SELECT -2, 10 FROM n",
        STORE_MOST_RUNS + 5);
    sql_script(store, many);
    int64_t forgotten = 0;
    while (store_forget_before(store, 0, 3, &forgotten))
        continue;
    g_assert_cmpint(forgotten, ==, 5);
    g_assert_cmpint(SQL_NUMBER(store, "SELECT count(*) FROM runs WHERE batch = 1", ""), ==, 1);
    g_assert_true(store_commit(store, NULL));
}

static void counts_follow_every_kind_of_change(void)
{
    g_autoptr(Store) store = open_store(false);
    g_autoptr(GRand) random = g_rand_new_with_seed(13);
    store_begin(store, false);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(Job) job = store_job(store, g_rand_int_range(random, 1, 400));
        if (!job) {
            job_unref(add_job(store, 7, 0, 0));
        } else if (round % 5) {
            job->state = g_rand_int_range(random, 0, JOB_STATES);
            store_save_job(store, job);
        } else if (round % 20) {
            store_remove_job(store, job);
        } else {
            store_close_run(store, 0, "", 0, 3);
        }
    }
    int64_t counts[JOB_STATES];
    store_count_states(store, counts);
    for (int64_t state = 0; state < JOB_STATES; state++)
        g_assert_cmpint(counts[state], ==,
                        SQL_NUMBER(store, "SELECT count(*) FROM jobs WHERE state = ?", "i", state));
    g_assert_true(store_commit(store, NULL));
}

static void a_store_of_the_first_version_opens_whole(void)
{
    g_autofree char *path = scratch_file("store.db", NULL);
    const Schema *schema = schema_of(STORE_QUEUE);
    sqlite3 *db;
    sqlite3_open(path, &db);
    /* The sizes are 4721 and seven zeros. */
    g_autofree char *script = g_strdup_printf(
        "%s PRAGMA application_id = %d; PRAGMA user_version = 1;"
        "INSERT INTO environments VALUES (1, 'd', x'413d3100');"
        "INSERT INTO batches (id, token, environment, name) VALUES (1, 't', 1, 'old');"
        "INSERT INTO jobs (batch, argv, lane, priority, state, blocked, paused, logged,"
        " output_bytes) VALUES (1, x'6100', -5, 0, 2, 0, 0, 1, 70), (1, x'6200', -5, 0, 0, 0, 0, 0,"
        " 0);"
        "INSERT INTO runs (like_shape, seconds, bin_seconds, peak_memory, core_seconds, sizes)"
        " VALUES (9, 1, 1, 1, zeroblob(256), x'000000000071b240%0112d')",
        schema->migrations[0], schema->application_id, 0);
    g_assert_cmpint(sqlite3_exec(db, script, NULL, NULL, NULL), ==, SQLITE_OK);
    sqlite3_close(db);

    g_autoptr(Store) store = open_store(false);
    g_autoptr(Batch) batch = store_batch(store, 1);
    g_auto(GStrv) environment = store_environment(store, batch->environment);
    g_assert_cmpstr(batch->name, ==, "old");
    g_assert_cmpstrv(environment, WORDS("A=1"));
    g_autoptr(GPtrArray) ready = store_ready_jobs(store, -5, 9);
    g_assert_cmpstrv(((Job *)ready->pdata[0])->argv, WORDS("b"));
    int64_t counts[JOB_STATES];
    store_count_states(store, counts);
    g_assert_true(counts[JOB_QUEUED] == 1 && counts[JOB_DONE] == 1);
    g_assert_cmpint(store_log_bytes(store), ==, 70);
    g_autoptr(GArray) runs = store_like_runs(store, MATCH_SHAPE, 9);
    g_assert_cmpfloat(g_array_index(runs, Run, 0).signature.sizes[0], ==, 4700);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_job_comes_back_as_it_was_also_without_wal);
    ADD_TEST(ready_jobs_come_by_priority_then_age);
    ADD_TEST(waiting_does_not_read_the_jobs_of_a_run);
    ADD_TEST(a_failed_statement_undoes_its_transaction);
    ADD_TEST(history_is_newest_first_and_expires);
    ADD_TEST(builds_push_no_other_runs_out);
    ADD_TEST(counts_follow_every_kind_of_change);
    ADD_TEST(a_store_of_the_first_version_opens_whole);
    return g_test_run();
}
