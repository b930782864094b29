#include "check.h"

#include "core/runtime/namesakes.h"

/* It asks for one thread and 1 GB, and has not been given its core yet. */
static LoggedJob waiting(const char *name)
{
    LoggedJob job = logged_blank();
    job.user = "ann";
    job.name = name;
    job.limit = 600;
    job.cpus_request = 1;
    job.memory_request = 1e9;
    return job;
}

static GHashTable *table_with(const char *name)
{
    GHashTable *table = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    LoggedJob job = waiting(name);
    job.cpus = 2;
    job.run = 10;
    for (int i = 0; i < 3; i++)
        namesakes_add(table, &job);
    return table;
}

static void a_job_is_found_by_the_cpus_that_it_asks_for_or_holds(void)
{
    g_autoptr(GHashTable) table = table_with("fit_1");
    LoggedJob job = waiting("fit_2");
    Namesakes like = namesakes_of(table, &job);
    g_assert_true(like.count == 3 && like.cpus == 2);
    job.cpus_request = 2;
    g_assert_cmpuint(namesakes_of(table, &job).count, ==, 0);
    job.cpus_request = NAN;
    job.cpus = 2;
    job.memory_request = 2e9;
    g_assert_cmpuint(namesakes_of(table, &job).count, ==, 3);
}

static void the_request_and_the_comment_count(void)
{
    g_autoptr(GHashTable) table = table_with("fit");
    LoggedJob jobs[5];
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        jobs[i] = waiting("fit");
    jobs[0].limit = 2 * 86400;
    jobs[1].limit = NAN;
    jobs[2].memory_request = 64e9;
    jobs[3].comment = "the full set";
    for (size_t i = 0; i < 4; i++)
        g_assert_cmpuint(namesakes_of(table, &jobs[i]).count, ==, 0);
    jobs[4].limit = 1800;
    Namesakes like = namesakes_of(table, &jobs[4]);
    g_assert_true(like.count == 3 && like.seconds[0] == 30);
}

static void a_limit_of_a_year_is_none(void)
{
    g_autoptr(GHashTable) table = table_with("other");
    LoggedJob job = waiting("fit");
    job.cpus = 1;
    job.limit = 365 * 86400;
    namesakes_add(table, &job);
    job.limit = NAN;
    g_assert_cmpuint(namesakes_of(table, &job).count, ==, 1);
}

static void jobs_with_a_default_name_are_not_alike(void)
{
    g_autoptr(GHashTable) table = table_with("wrap");
    LoggedJob job = waiting("wrap");
    g_assert_cmpuint(namesakes_of(table, &job).count, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_job_is_found_by_the_cpus_that_it_asks_for_or_holds);
    ADD_TEST(the_request_and_the_comment_count);
    ADD_TEST(jobs_with_a_default_name_are_not_alike);
    ADD_TEST(a_limit_of_a_year_is_none);
    return g_test_run();
}
