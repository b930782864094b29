#include "logs.h"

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

static void pbs_gives_ended_jobs_tasks_and_attempts(void)
{
    g_autoptr(JobLog) pro = read_sample("pbs.log", 4), torque = read_sample("torque.log", 3);
    g_autofree char *pros = describe(pro), *torques = describe(torque);
    g_assert_cmpstr(
        pros, ==,
        "20.srv ana align workq run=290 limit=3600 cpus=16 cpu=4000 mem=2048 asked=8192/"
        "21[1].srv bo sweep workq run=60 limit=600 cpus=1 mem=8 asked=8 failed/"
        "21[2].srv bo sweep workq run=100 limit=600 cpus=1 failed/"
        "21[2].srv bo sweep workq run=200 limit=600 cpus=1/");
    g_assert_cmpfloat(job_log_at(pro, 0)->submit, ==, 1741939200);
    g_assert_cmpfloat(job_log_at(pro, 0)->start, ==, 1741939205);
    g_assert_cmpstr(torques, ==,
                    "5.head ana my run batch run=360000 limit=720000 cpus=7 cpu=9000 asked=7168/"
                    "6[3].head bo scan-3 batch run=30 cpus=20 failed/");
}

static void jobcomp_gives_ids_as_sacct_does(void)
{
    g_autoptr(JobLog) log = read_sample("jobcomp.log", 1);
    g_autofree char *jobs = describe(log);
    g_assert_cmpstr(jobs, ==,
                    "30 ana a JobState=b Partition2=c main run=300 limit=1800 cpus=4 asked=2048/"
                    "31_2 1007 two\nlines long run=60 cpus=1 failed/"
                    "33+1 bo part main run=10 limit=60 cpus=2 failed/");
    g_assert_cmpfloat(job_log_at(log, 0)->start - job_log_at(log, 0)->submit, ==, 5);
}

#define PBS_END "03/14/2025 08:05:00;E;1.h;user=a ctime=5 start=6 end=16"
#define JOBCOMP                                                                                    \
    "JobId=1 UserId=a(1) Name=n JobState=COMPLETED Partition=p StartTime=2025-03-14T08:00:00 "     \
    "EndTime=2025-03-14T08:00:10 ProcCnt=1"
#define SWF_ROW "1 0 0 10 2 -1 -1 2 60 -1 1 1 1 1 -1 1 1 1"

static void records_that_are_cut_or_run_together_are_refused(void)
{
    const char *const cases[][2] = {
        {PBS_END "\n03/14/2025 08:05:00;E;2.h;user=a ctime=5 sta\n", "log:2: is an E record"},
        {PBS_END "\nme=5 start=6 end=16\n", "log:2: does not start"},
        {PBS_END PBS_END, "log:1: is a record that is cut"},
        {PBS_END " resources_used.mem=5kg", "log:1: resources_used.mem"},
        {PBS_END " resources_used.walltime=00:0", "log:1: resources_used.walltime"},
        {JOBCOMP "\nJobId=2 UserId=a(1) Name=n\n" JOBCOMP, "log:2: is a record that is cut"},
        {JOBCOMP " WorkDir=/ ReservationName= Tres=cpu", "log:1: is a record that is cut"},
        {JOBCOMP " " JOBCOMP, "log:1: is a record that is cut"},
        {JOBCOMP "\nProcCnt=1\n", "log:2: does not start"},
        {SWF_ROW "\n2 0 0 " SWF_ROW, "log:2: has 21 fields"},
    };
    assert_refusals(cases, G_N_ELEMENTS(cases));
}

static void records_may_have_titles_prefixes_and_more_fields(void)
{
    const LogCase cases[] = {
        {"March\r\n\r\n20250314:" PBS_END "\r\n", NULL, "1.h a   run=10/"},
        {"March\n\nlog.1:" JOBCOMP " \n", NULL, "1 a n p run=10 cpus=1/?"},
        {"March\n" SWF_ROW " {1,1} q\n" SWF_ROW " x y z\n", NULL,
         "1 1 1 1 run=10 limit=60 cpus=2/1 1 1 1 run=10 limit=60 cpus=2/"},
        {"1 0 0 10 2 -1 -1 2 60 -1 1 ana lab fit short 1 1 1 7 7\n", NULL,
         "1 ana fit short run=10 limit=60 cpus=2/"},
    };
    assert_cases(cases, G_N_ELEMENTS(cases));
}

static void headings_of_exports_lose_no_column(void)
{
    const char *export = "job_id,user,partition,submit_time,run_time,state,name,work_dir\n"
                         "a1,bo,gpu,5,0 days 00:01:00,TIMEOUT,fit,d\na2,bo,gpu,5,9,RUNNING,fit,d\n";
    const char *job = "a1 bo fit gpu run=60 failed/";
    const LogCase cases[] = {
        {export, NULL, job},
        {export, "job=job_id,submit=submit_time,run=run_time", job},
        {export, "JobID=job_id,Submit=submit_time,Elapsed=run_time", job},
        {export, "run_time=run", job},
        {export, "name=work_dir,queue=user", "a1  d bo run=60 failed/"},
        {"job,submit,run,duration,JobName,AllocCPUS\n1,5,9,99,fit,4\n", NULL,
         "1  fit  run=9 cpus=4/"},
        {"job,submit,run,secs\n1,5,9,99\n", "Elapsed=secs", "1    run=99/"},
        {"job,start,end\n1,5,9\n", "submit=start,start=start", "1    run=4/"},
        {"job,submit,run,state,exit\n1,5,9,F,0\n2,5,9,3,0\n3,5,9,COMPLETED,1\n", NULL,
         "1    run=9/2    run=9/3    run=9 failed/"},
        {"job_id,submit_time,elapsed,MaxRSS\n1,5,9,\n1.batch,5,9,2M\n1.0,5,9,3M\n2.h,5,9,\n", NULL,
         "1    run=9 mem=3/2.h    run=9/"},
        {"job_id,user,submit,start,end\n1.0,bo,5,5,9\n2.0,bo,5,5,9\n", NULL,
         "1.0 bo   run=4/2.0 bo   run=4/"},
        {"```\nJobID|Submit|Elapsed|JobName\n1|5|9|fit\n```\n", NULL, "1  fit  run=9/"},
        {"job,submit,run\n1,5,9\n1.5,5,9\n", NULL, "1    run=9/1.5    run=9/"},
        {"job,array_task_id,submit,run\n9,1,5,9\n9,2,5,9\n", NULL, "9_1    run=9/9_2    run=9/"},
        {"job,submit,run,time_limit\n1,5,900,30\n", "limit (min)=time_limit",
         "1    run=900 limit=1800/"},
    };
    assert_cases(cases, G_N_ELEMENTS(cases));
    const char *const refused[][2] = {{"job,submit,run,time_limit\n1,5,900,30\n", "limit (min)="}};
    assert_refusals(refused, G_N_ELEMENTS(refused));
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
    ADD_TEST(pbs_gives_ended_jobs_tasks_and_attempts);
    ADD_TEST(jobcomp_gives_ids_as_sacct_does);
    ADD_TEST(records_that_are_cut_or_run_together_are_refused);
    ADD_TEST(records_may_have_titles_prefixes_and_more_fields);
    ADD_TEST(headings_of_exports_lose_no_column);
    return g_test_run();
}
