#include "check.h"
#include "io/store/logged.h"
#include "io/store/schema.h"
#include "io/store/sql.h"

static void write_first_version(const char *path)
{
    const Schema *schema = schema_of(STORE_ACCOUNTING);
    g_autofree char *script = g_strdup_printf(
        "%s; PRAGMA application_id = %d; PRAGMA user_version = 1;"
        "INSERT INTO logged VALUES ('9', 'ana', 'b', 'q', 100, 107, 60, 1, 2, 3, 4, 5, 1, 0, 1),"
        " ('8', 'bo', 'a', '', 100, NULL, 60, NULL, NULL, NULL, NULL, NULL, 0, 1, 0);",
        schema->migrations[0], schema->application_id);
    sqlite3 *db;
    g_assert_cmpint(sqlite3_open(path, &db), ==, SQLITE_OK);
    g_assert_cmpint(sqlite3_exec(db, script, NULL, NULL, NULL), ==, SQLITE_OK);
    sqlite3_close(db);
}

static void a_store_of_the_first_version_keeps_its_jobs_and_takes_array_tasks(void)
{
    g_autofree char *path = scratch_file("accounting.db", NULL);
    write_first_version(path);
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store =
        store_open(&(StoreAccess){.path = path, .name = path, .kind = STORE_ACCOUNTING}, &error);
    g_assert_no_error(error);
    g_autoptr(JobLog) log = store_latest_logged(store, 10);
    g_assert_cmpuint(log->jobs->len, ==, 2);
    LoggedJob first = *job_log_at(log, 0), second = *job_log_at(log, 1);
    g_autofree char *all = g_strdup_printf(
        "%s %s %s %s %g %g %g %g %g %g %g %g %d %d %d", first.id, first.user, first.name,
        first.queue, first.submit, first.start, first.run, first.limit, first.cpus, first.cpu_time,
        first.memory, first.memory_request, first.failed, first.is_local, first.is_command);
    g_assert_cmpstr(all, ==, "9 ana b q 100 107 60 1 2 3 4 5 1 0 1");
    g_assert_true(isnan(second.start) && second.is_local);
    g_assert_true(first.is_timed_out && !second.is_timed_out && !first.is_out_of_memory);
    g_assert_true(!*first.account && !*first.comment && isnan(first.gpus) && isnan(first.nodes));

    g_assert_false(store_add_logged(store, &first));
    first.start = second.start = 116;
    g_assert_true(store_add_logged(store, &first));
    g_assert_false(store_add_logged(store, &second));
    g_assert_true(store_check(store, NULL));
}

static void every_field_of_a_job_is_stored(void)
{
    g_autofree char *path = scratch_file("new.db", NULL);
    g_autoptr(Store) store =
        store_open(&(StoreAccess){.path = path, .name = path, .kind = STORE_ACCOUNTING}, NULL);
    const LoggedJob job = {
        "7",  "ana", "map", "gpu", "lab", "rule_map", 1,  2,  3,   4,
        5,    6,     7,     8,     9,     10,         11, 12, 0.5, WORKFLOW_SNAKEMAKE,
        true, true,  true,  true,  true,  true};
    g_assert_true(store_add_logged(store, &job));
    g_autoptr(JobLog) log = store_latest_logged(store, 1);
    const LoggedJob *read = job_log_at(log, 0);
    g_assert_cmpstr(read->account, ==, "lab");
    g_assert_cmpstr(read->comment, ==, "rule_map");
    size_t size = offsetof(LoggedJob, is_command) + sizeof(bool) - offsetof(LoggedJob, submit);
    g_assert_cmpmem(&read->submit, size, &job.submit, size);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_store_of_the_first_version_keeps_its_jobs_and_takes_array_tasks);
    ADD_TEST(every_field_of_a_job_is_stored);
    return g_test_run();
}
