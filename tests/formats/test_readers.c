#include "check.h"
#include "io/formats/job_list.h"
#include "io/formats/joblog.h"
#include "io/formats/settings.h"
#include "io/formats/template.h"

static void job_files_read_the_same_however_saved(void)
{
    const char *const texts[] = {"a 1\nb # c\n", "a 1\r\nb # c", "\357\273\277a 1\rb # c\r",
                                 "# title\n\n  a 1 \t\n \n  # d\nb # c\n\n", "a \\\r\n1\nb # c\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *path = scratch_file("jobs", texts[i]);
        g_autoptr(JobList) jobs = job_list_of_file(path, "sh", NULL);
        g_assert_cmpint(job_list_count(jobs), ==, 2);
        g_auto(GStrv) first = job_list_next(jobs, NULL);
        g_auto(GStrv) second = job_list_next(jobs, NULL);
        g_assert_cmpstrv(first, WORDS("sh", "-c", "a 1"));
        g_assert_cmpstrv(second, WORDS("sh", "-c", "b # c"));
    }
}

static void bad_job_files_name_the_line(void)
{
    GError *error = NULL;
    g_autofree char *long_line = g_strnfill(TEMPLATE_MAX_WORD + 3, 'x');
    long_line[1] = '\n';
    g_autofree char *path = scratch_file("jobs", long_line);
    g_assert_null(job_list_of_file(path, "sh", &error));
    assert_refused(&error, "jobs:2: a command");
    g_assert_true(g_file_set_contents(path, "a\r\nb\nc\0d", 8, NULL));
    g_assert_null(job_list_of_file(path, "sh", &error));
    assert_refused(&error, "jobs:3: has a NUL");
}

static void a_joblog_gives_back_what_succeeded(void)
{
    g_autofree char *path = scratch_file("log", NULL);
    const JoblogRow rows[] = {{1, .command = "a\tb"},
                              {2, .exit = 1, .command = "failed"},
                              {3, .signal = 9, .command = "killed"},
                              {4, .command = "=1+1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Joblog) log = joblog_open(path, true, NULL);
        g_assert_true(joblog_write(log, &rows[i], NULL));
    }
    GError *error = NULL;
    g_autoptr(Succeeded) done = joblog_read_succeeded(path, &error);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmpint(succeeded_take(done, WORDS("sh", "-c", rows[i].command), NULL), ==,
                        !rows[i].exit && !rows[i].signal);
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_assert_null(strstr(text, "\t="));
}

static void a_joblog_saved_by_a_spreadsheet_reads_the_same(void)
{
    g_autofree char *path =
        scratch_file("log", "Title\n\"command\"\t Signal\tEXITVAL\tNote\r\n\t\t\r\n"
                            "\"echo \"\"a\"\"\"\t0\t\"0\"\t\r\n\"a\" \"b\"\t0\t0\tx\r\n");
    GError *error = NULL;
    g_autoptr(Succeeded) done = joblog_read_succeeded(path, &error);
    g_assert_true(succeeded_take(done, WORDS("sh", "-c", "echo \"a\""), NULL));
    g_assert_true(succeeded_take(done, WORDS("sh", "-c", "\"a\" \"b\""), NULL));
}

static Settings *load(const char *text, GError **error)
{
    g_autofree char *path = scratch_file("config", text);
    g_setenv("BRIM_CONFIG", path, true);
    return settings_load(error);
}

static void configs_read_the_same_however_typed(void)
{
    const char *const texts[] = {
        "risk =\302\2402%\nleave-mem = 1G\ngpu = 2\n",
        "; mine\r\n[Brim]\r\nRISK: \"0.02\" # low\r\n\r\nLeave_Mem=1024 MB\r\nGPU=2",
        "[resources]\ngpu = 2\nrisk = 2 %\nleave mem = 1gib\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Settings) settings = load(texts[i], NULL);
        g_assert_cmpfloat(settings->risk, ==, 0.02);
        g_assert_cmpfloat(settings->leave_mem, ==, 0x1p30);
        g_assert_cmpint(GPOINTER_TO_INT(g_hash_table_lookup(settings->resources, "gpu")), ==, 2);
    }
}

static void bad_configs_name_the_line(void)
{
    const char *const cases[][2] = {{"\nrsk = 1%", "config:2: rsk: no such setting"},
                                    {"risk = 0", "config:1: risk"},
                                    {"gpu = two", "whole number"},
                                    {"[other]", "sections"},
                                    {"risk", "KEY = VALUE"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(load(cases[i][0], &error));
        assert_refused(&error, cases[i][1]);
    }
}

static void variables_beat_the_config(void)
{
    g_setenv("BRIM_MAX_JOBS", "7", true);
    g_autoptr(Settings) settings = load("max-jobs = 3", NULL);
    g_assert_cmpint(settings->max_jobs, ==, 7);
    g_unsetenv("BRIM_MAX_JOBS");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(job_files_read_the_same_however_saved);
    ADD_TEST(bad_job_files_name_the_line);
    ADD_TEST(a_joblog_gives_back_what_succeeded);
    ADD_TEST(a_joblog_saved_by_a_spreadsheet_reads_the_same);
    ADD_TEST(configs_read_the_same_however_typed);
    ADD_TEST(bad_configs_name_the_line);
    ADD_TEST(variables_beat_the_config);
    return g_test_run();
}
