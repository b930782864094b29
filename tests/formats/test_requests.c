/* What each kind of log says of requests, GPUs and why a job was killed. */

#include <utime.h>

#include "logs.h"

/* "ID NAME FIELD=VALUE.../" for each job, with the fields that are named here and known. */
static char *describe_fields(const JobLog *log, const char *names)
{
    GString *text = g_string_new("");
    g_auto(GStrv) wanted = g_strsplit(names, " ", -1);
    for (guint i = 0; i < log->jobs->len; i++) {
        const char *job = (const char *)job_log_at(log, i);
        g_string_append(text, job_log_at(log, i)->name);
        for (const Field *field = logged_fields; field->name; field++) {
            const void *member = job + field->offset;
            if (!g_strv_contains((const char *const *)wanted, field->name))
                continue;
            if (field->type == FIELD_REAL && !isnan(*(const double *)member))
                g_string_append_printf(text, " %s=%.12g", field->name, *(const double *)member);
            else if (field->type == FIELD_BYTES && **(const char *const *)member)
                g_string_append_printf(text, " %s=%s", field->name, *(const char *const *)member);
            else if (field->type == FIELD_FLAG && *(const bool *)member)
                g_string_append_printf(text, " %s", field->name);
        }
        g_string_append_c(text, '/');
    }
    return g_string_free(text, false);
}

static void assert_fields(const JobLog *log, const char *names, const char *expected)
{
    g_autofree char *text = describe_fields(log, names);
    g_assert_cmpstr(text, ==, expected);
}

static void assert_read(const char *text, const char *names, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(JobLog) log = read_text(text, NULL, &error);
    g_assert_no_error(error);
    assert_fields(log, names, expected);
}

static JobLog *read_sample(const char *name)
{
    g_autofree char *path = g_build_filename(SAMPLES, "logs", name, NULL);
    g_auto(Reading) reading = {0};
    g_autoptr(GError) error = NULL;
    JobLog *log = read_path(path, &reading, &error);
    g_assert_no_error(error);
    g_assert_null(reading.doubts);
    return log;
}

static void assert_jobs(const JobLog *log, const char *expected)
{
    g_autofree char *jobs = describe(log);
    g_assert_cmpstr(jobs, ==, expected);
}

#define KILLS "is_out_of_memory is_timed_out"

static void sacct_gives_gpus_rules_and_kills(void)
{
    g_autoptr(JobLog) log = read_sample("sacct-gpu.txt");
    assert_jobs(log, "40 ana fit_2 gpu run=3600 limit=14400 cpus=4 cpu=3600 mem=1024 asked=16384/"
                     "41 bo big main run=600 limit=3600 cpus=1 cpu=300 mem=900 asked=1024 failed/");
    assert_fields(
        log, "account cpus_request nodes gpus gpu_use may_count_cache " KILLS,
        "fit_2 account=lab cpus_request=3 nodes=2 gpus=2 gpu_use=0.25 may_count_cache/"
        "big account=core cpus_request=1 nodes=1 gpus=0 is_out_of_memory may_count_cache/");
    g_assert_cmpint(job_log_at(log, 0)->workflow, ==, WORKFLOW_SNAKEMAKE);
    g_assert_cmpint(job_log_at(log, 1)->workflow, ==, WORKFLOW_NONE);
    assert_read("JobID|Submit|Elapsed|State|AllocTRES\n1|5|9|TIMEOUT|gres/gpu:a=1,gres/gpu:b=2\n"
                "2|5|9|OUT_OF_ME+|\n",
                "gpus gpu_use " KILLS, " gpus=3 is_timed_out/ is_out_of_memory/");
    assert_read("JobID|Submit|Elapsed|Comment|JobName\n1|5|9|rule_of thumb|a\n2|5|9|rule_|b\n"
                "3|5|9|rule_all|c\n",
                "", "a/b/all/");
}

static void memory_may_be_asked_for_by_the_cpu_or_the_node(void)
{
    assert_read(
        "JobID|Submit|Elapsed|NCPUS|ReqMem|AllocTRES\n1|5|9|4|1Kc|node=2\n2|5|9|4|1Kn|node=2\n"
        "3|5|9|4|1K|node=2\n4|5|9|4|0n|mem=3K\n5|5|9|4|0?|\n",
        "memory_request",
        " memory_request=4096/ memory_request=2048/ memory_request=1024/"
        " memory_request=3072//");
}

static void a_job_may_hold_more_cpus_than_it_asked_for(void)
{
    assert_read("JobID|Submit|Elapsed|ReqCPUS|AllocTRES\n1|5|9|1|cpu=2\n2|5|9|3|\n",
                "cpus cpus_request", " cpus=2 cpus_request=1/ cpus=3 cpus_request=3/");
}

static void workflow_files_may_have_been_handled(void)
{
    assert_read("task_id,name,realtime\n1,A\u00a0(a),2s\nTotal,,2s\n", "run", "A run=2/");
    assert_read(
        "[{\"h:m:s\": 0, \"s\": 2, \"rule_name\": \" a\"}, {\"s\": 3, \"rule_name\": \"b\"}]",
        "run", "a run=2/b run=3/");
}

static void steps_that_ran_together_add_up(void)
{
#define STEPS                                                                                      \
    "JobID|Submit|Start|Elapsed|AllocTRES|TRESUsageInTot\n1|5|10|90|gres/gpu=4|\n"                 \
    "1.batch|5|10|90||mem=1K\n1.0|5|10|40||gres/gpuutil=100,mem=8K\n"
    assert_read(STEPS "1.1|5|50|50||gres/gpuutil=100,mem=4K\n", "memory gpu_use",
                " memory=9216 gpu_use=0.25/");
    assert_read(STEPS "1.1|5|49|51||gres/gpuutil=100,mem=4K\n", "memory gpu_use",
                " memory=13312 gpu_use=0.5/");
}

static void sacct_json_says_the_same(void)
{
    g_autofree char *text = g_strdup(
        "{'jobs': [{'job_id': 1, 'name': 'x', 'account': 'lab', 'comment': {'job': 'rule_fit'},"
        " 'allocation_nodes': 2, 'required': {'CPUs': 3}, 'state': {'current': ['TIMEOUT']},"
        " 'time': {'submission': 5, 'elapsed': 9}, 'steps': [{'state': ['OUT_OF_MEMORY'], 'tres':"
        " {'requested': {'total': [{'type': 'gres', 'name': 'gpuutil', 'count': 50},"
        " {'type': 'mem', 'name': null, 'count': 7}]}}}],"
        " 'tres': {'allocated': [{'type': 'gres', 'name': 'gpu', 'count': 2}, {'type': 'gres',"
        " 'name': 'gpu:a', 'count': 2}, {'type': 'mem', 'name': null, 'count': 1}]}},"
        " {'job_id': 2, 'name': 'y', 'state': {'current': 'COMPLETED'}, 'time': {'submission': 5,"
        " 'elapsed': 9}, 'tres': {'allocated': [{'type': 'cpu', 'count': 1}]}}]}");
    assert_read(g_strdelimit(text, "'", '"'),
                "account cpus_request nodes memory memory_request gpus gpu_use " KILLS,
                "fit account=lab cpus_request=3 nodes=2 memory=7 memory_request=1048576 gpus=2 "
                "gpu_use=0.25 " KILLS "/y gpus=0/");
}

static void other_logs_give_what_they_have(void)
{
    assert_read(
        "job,submit,run,account,memory,memory_request,input_bytes (KB),gpus,gpu_time,state\n"
        "1,5,10,lab,1K,2K,3,2,5,OOM\n",
        "account memory_request input_bytes gpu_use may_count_cache " KILLS,
        " account=lab memory_request=2048 input_bytes=3072 gpu_use=0.25 is_out_of_memory/");
    assert_read("1 0 0 100 4 -1 -1 4 100 2 0 1 7 1 1 -1 -1 -1\n"
                "2 0 0 100 4 -1 -1 4 100 -1 1 1 -1 1 1 -1 -1 -1\n",
                "account memory_request gpus " KILLS,
                "1 account=7 memory_request=8192 is_timed_out/1/");
#define PBS "03/14/2025 08:05:00;E;1.h;group=g ctime=5 start=6 end=16 "
    assert_read(PBS
                "project=p Resource_List.ngpus=2 Resource_List.nodect=2 Exit_status=-27\n" PBS
                "project=_pbs_project_default Resource_List.nodes=2:ppn=4:gpus=3 Exit_status=-10\n",
                "account nodes gpus " KILLS,
                " account=p nodes=2 gpus=2 is_out_of_memory/ account=g gpus=6/");
}

static void nextflow_traces_in_both_forms(void)
{
    g_autoptr(JobLog) plain = read_sample("nextflow.txt"), raw = read_sample("nextflow-raw.csv");
    assert_jobs(plain,
                "0a/11aa01  QC:TRIM  run=100 cpu=150 mem=1536/0b/22bb02  ALIGN  run=3600 failed/"
                "0c/33cc03  INDEX  run=0.5 cpu=0.4 mem=0.5/");
    assert_fields(plain, KILLS, "QC:TRIM/ALIGN is_out_of_memory/INDEX/");
    g_assert_cmpfloat(job_log_at(plain, 0)->start - job_log_at(plain, 0)->submit, ==, 30);
    assert_jobs(raw, "1  ALIGN long run=100 limit=7200 cpus=4 cpu=350 mem=2048 asked=8192/"
                     "2  ALIGN long run=7170 limit=7200 cpus=4 asked=8192 failed/"
                     "3  LIST  run=1.5 cpus=1 cpu=0 mem=1/");
    assert_fields(
        raw, "start " KILLS,
        "ALIGN start=1741939205/ALIGN start=1741939205 is_timed_out/LIST start=1741939200.5/");
    g_assert_cmpint(job_log_at(raw, 0)->workflow, ==, WORKFLOW_NEXTFLOW);
    assert_read("name\trealtime\tpeak_rss\nA (1)\t2s\t1 KB\n", "job memory",
                "A job=1 memory=1024/");
}

static void snakemake_benchmarks_in_both_forms(void)
{
    const char *const names[] = {"snakemake.tsv", "snakemake.jsonl"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(JobLog) log = read_sample(names[i]);
        assert_fields(log, "run time_limit cpus cpu_time memory memory_request input_bytes",
                      "sort run=90.5 time_limit=1800 cpus=2 cpu_time=170 memory=314572800 "
                      "memory_request=1048576000 input_bytes=12582912/"
                      "touch run=0.25 cpus=4 memory_request=419430400/");
        g_assert_cmpint(job_log_at(log, 0)->workflow, ==, WORKFLOW_SNAKEMAKE);
    }
}

static void a_plain_benchmark_is_named_and_dated_by_its_file(void)
{
    const char *const paths[] = {"benchmarks/map/a.tsv", "benchmarks/map/a/b.txt",
                                 "benchmarks/a.map.benchmark.txt", "map.tsv"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *path = scratch_file(paths[i], NULL);
        g_assert_true(g_file_set_contents_full(path,
                                               "s\th:m:s\tmax_rss\tmean_load\n10\t0:00:10\t1\t50\n",
                                               -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
        g_assert_cmpint(utime(path, &(struct utimbuf){1000, 1000}), ==, 0);
        g_auto(Reading) reading = {0};
        g_autoptr(GError) error = NULL;
        g_autoptr(JobLog) log = read_path(path, &reading, &error);
        g_assert_no_error(error);
        assert_fields(log, "submit cpu_time", "map submit=990 cpu_time=5/");
        g_assert_nonnull(reading.doubts);
    }
}

static void a_job_table_with_like_headings_stays_one(void)
{
    assert_read("job,submit,run,hash,process,time,cpu,threads,mean_load\n1,5,9,a,b,1,1,1,1\n",
                "run", " run=9/");
}

static void bad_values_are_refused_with_their_line(void)
{
    const char *const cases[][2] = {
        {"name\trealtime\tpeak_rss\nA\t2s\tlots\n", "log:2: peak_rss"},
        {"task_id\trealtime\tpeak_rss\n1\t2s\t1 KB\n", "no column 'name'"},
        {"s\th:m:s\tmax_rss\n1\t0:00:01\t1\nsoon\t0:00:01\t1\n", "log:3: s"},
        {"{\"h:m:s\": \"0:00:01\", \"s\": 1}\n{\"s\": ", "log:2"},
    };
    assert_refusals(cases, G_N_ELEMENTS(cases));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(sacct_gives_gpus_rules_and_kills);
    ADD_TEST(memory_may_be_asked_for_by_the_cpu_or_the_node);
    ADD_TEST(a_job_may_hold_more_cpus_than_it_asked_for);
    ADD_TEST(workflow_files_may_have_been_handled);
    ADD_TEST(steps_that_ran_together_add_up);
    ADD_TEST(sacct_json_says_the_same);
    ADD_TEST(other_logs_give_what_they_have);
    ADD_TEST(nextflow_traces_in_both_forms);
    ADD_TEST(snakemake_benchmarks_in_both_forms);
    ADD_TEST(a_plain_benchmark_is_named_and_dated_by_its_file);
    ADD_TEST(a_job_table_with_like_headings_stays_one);
    ADD_TEST(bad_values_are_refused_with_their_line);
    return g_test_run();
}
