#include "check.h"
#include "formats/accounting.h"

static void keep(const Accounting *accounting, const LoggedJob *job)
{
    job_log_add(accounting->target, job);
}

static JobLog *read_path(const char *path, Reading *reading, GError **error)
{
    g_autoptr(JobLog) log = job_log_new();
    Accounting accounting = {.reading = reading, .take = keep, .target = log};
    return accounting_read(&accounting, path, error) ? g_steal_pointer(&log) : NULL;
}

static JobLog *read_sample(const char *name, int64_t skipped)
{
    g_autofree char *path = g_build_filename(SAMPLES, "logs", name, NULL);
    g_auto(Reading) reading = {0};
    g_autoptr(GError) error = NULL;
    JobLog *log = read_path(path, &reading, &error);
    g_assert_no_error(error);
    g_assert_cmpint(reading_skipped(&reading), ==, skipped);
    return log;
}

static JobLog *read_text(const char *text, const char *columns, GError **error)
{
    g_autofree char *path = scratch_file("log", text);
    g_auto(Reading) reading = {.columns = g_strdup(columns)};
    return read_path(path, &reading, error);
}

static void sacct_names_may_hold_the_separator_and_newlines(void)
{
    g_autoptr(JobLog) log = read_sample("sacct.txt", 1);
    g_assert_cmpuint(log->jobs->len, ==, 2);
    const LoggedJob *first = job_log_at(log, 0), *second = job_log_at(log, 1);
    g_assert_cmpstr(first->name, ==, "a|b");
    g_assert_cmpstr(first->user, ==, "ana");
    g_assert_cmpfloat(first->memory, ==, 2 << 20);
    g_assert_cmpfloat(first->cpu_time, ==, 4200);
    g_assert_cmpstr(second->name, ==, "two\nlines");
    g_assert_cmpfloat(second->run, ==, 86410);
    g_assert_cmpfloat(second->cpu_time, ==, 600.5);
    g_assert_true(second->failed && !first->failed);
}

static void sacct_json_of_old_and_new_releases(void)
{
    g_autoptr(JobLog) log = read_sample("sacct.json", 0);
    g_assert_cmpfloat(job_log_at(log, 0)->limit, ==, 600);
    g_assert_true(isnan(job_log_at(log, 1)->limit));
    g_assert_true(job_log_at(log, 1)->failed);
}

static void swf_gives_waits_and_requests(void)
{
    g_autoptr(JobLog) log = read_sample("jobs.swf", 1);
    g_assert_cmpfloat(job_log_at(log, 2)->start, ==, 150);
    g_assert_cmpfloat(job_log_at(log, 2)->limit, ==, 500);
}

static void spellings_of_a_table_give_the_same_job(void)
{
    const char *texts[] = {
        "job,submit,run\n7,1741939200,90.5\n",
        "\xef\xbb\xbfJobs of March\r\n\r\nRUN;Job;Submit\r\n90,5;7;2025-03-14 08:00:00Z\r\n;;\r\n",
        "job\tsubmit\trun\n\"7\"\t2025-03-14T09:00:00+01:00\t0:01:30.5",
        ";job;submit;run\n0;7;1741939200;90,5\n",
        ";job;submit;run\n;7;1741939200;90,5\n",
        "job,submit (Unix),run [ms]\n7,1741939200,90500\n",
        "job,submit (min),run (h)\n7,29032320,90.5s\n",
        "job,submit (ISO),run (h:mm:ss)\n# 8,1,1\n7,2025-03-14T08:00:00Z,0:01:30.5\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(JobLog) log = read_text(texts[i], NULL, &error);
        g_assert_no_error(error);
        g_assert_cmpuint(log->jobs->len, ==, 1);
        g_assert_cmpstr(job_log_at(log, 0)->id, ==, "7");
        g_assert_cmpfloat(job_log_at(log, 0)->submit, ==, 1741939200);
        g_assert_cmpfloat(job_log_at(log, 0)->run, ==, 90.5);
    }
}

static void columns_name_or_map_the_headings(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(JobLog) named = read_text("7,5,90\n", "job,submit,run", &error);
    g_autoptr(JobLog) mapped =
        read_text("nr,secs,at\n7,90,5\n", "job=nr,run=secs,submit=at", &error);
    g_assert_no_error(error);
    g_assert_cmpfloat(job_log_at(named, 0)->run, ==, 90);
    g_assert_cmpfloat(job_log_at(mapped, 0)->run, ==, 90);
}

static void bad_input_is_refused_with_its_cause(void)
{
    const char *cases[][2] = {
        {"job,submit,run\n1,5,9\n2,5,soon\n", "log:3"},
        {"job,submit,run\n1,03/04/2025 10:00,9\n", "--dates"},
        {"job,submit,run\n1,45730.333,9\n", "count of days"},
        {"job,user,submit\n1,a,5\n", "--columns run="},
        {"JobID|JobName|State\n1|a|COMPLETED\n", "sacct -a -P"},
        {"{\"jobs\": [{\"job_id\": 1", "log:1"},
        {"job,submit,run (shifts)\n1,5,9\n", "log:2: run (shifts): cannot convert"},
        {"job,submit,run,memory %\n1,5,9,50\n", "such as bytes"},
        {"", "empty"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(read_text(cases[i][0], NULL, &error));
        assert_refused(&error, cases[i][1]);
    }
}

static void a_short_row_is_no_title(void)
{
    GError *error = NULL;
    const char *text = "Our jobs\n# 1,2,3\n5\n6,5\n7,5,90\n";
    g_assert_null(read_text(text, "job,submit,run", &error));
    assert_refused(&error, "log:3: has 1 columns");
    g_autofree char *path = scratch_file("log", text);
    g_auto(Reading) reading = {.columns = g_strdup("job,submit,run"), .skips_bad_rows = true};
    g_autoptr(JobLog) log = read_path(path, &reading, &error);
    g_assert_cmpuint(log->jobs->len, ==, 1);
    g_assert_cmpint(reading_skipped(&reading), ==, 2);
}

static void swf_comments_may_hold_semicolons(void)
{
    GError *error = NULL;
    g_autoptr(JobLog) log =
        read_text("; a; b\n1 0 0 100 3 -1 -1 3 100 -1 1 1 1 1 1 -1 -1 -1\n", NULL, &error);
    g_assert_no_error(error);
    g_assert_cmpfloat(job_log_at(log, 0)->run, ==, 100);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(sacct_names_may_hold_the_separator_and_newlines);
    ADD_TEST(sacct_json_of_old_and_new_releases);
    ADD_TEST(swf_gives_waits_and_requests);
    ADD_TEST(spellings_of_a_table_give_the_same_job);
    ADD_TEST(columns_name_or_map_the_headings);
    ADD_TEST(bad_input_is_refused_with_its_cause);
    ADD_TEST(a_short_row_is_no_title);
    ADD_TEST(swf_comments_may_hold_semicolons);
    return g_test_run();
}
