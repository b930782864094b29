#include "formats/trace_check.h"

/* Single quotes stand for double ones. A counter's two points make one row, at 300. */
#define REPLY(series) "{'status':'success','data':{'result':[" series "]}}"
#define SERIES(name, labels, first, last)                                                          \
    "{'metric':{'__name__':'" name "'," labels "},'values':[[0,'" #first "'],[300,'" #last "']]}"
#define USE(labels, seconds) SERIES("container_cpu_usage_seconds_total", labels, 0, seconds)
#define MONITOR(name, labels, value) SERIES(name, labels, value, value)
#define ASKED(labels, cores)                                                                       \
    MONITOR("kube_pod_container_resource_requests", labels ",'resource':'cpu'", cores)
#define JOB_USE(labels, seconds) SERIES("cgroup_cpu_total_seconds", labels, 0, seconds)
#define POD "'pod':'p','container':'c'"
#define AND ","

static char *write_reply(const char *name, const char *reply)
{
    g_autofree char *json = g_strdelimit(g_strdup(reply), "'", '"');
    return scratch_file(name, json);
}

/* other, unless NULL, is given in this role. */
static Trace *read_replies(const char *reply, MetricRole role, const char *other, GError **error)
{
    g_autofree char *path = write_reply("use.json", reply),
                    *other_path = other ? write_reply("other.json", other) : NULL;
    TraceFiles files = {{(char *[]){path, NULL}}, 0, NAN};
    char *others[] = {other_path, NULL};
    if (other)
        files.paths[role] = others;
    g_auto(Reading) reading = {0};
    return traces_read(&files, &reading, error);
}

static void assert_reads(const char *const (*cases)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        GError *error = NULL;
        g_autoptr(Trace) trace = read_replies(cases[i][0], METRIC_CPU, NULL, &error);
        g_assert_no_error(error);
        assert_rows(trace, cases[i][1]);
    }
}

static void a_name_gives_the_unit(void)
{
    const char *const cases[][2] = {
        {REPLY(USE(POD, 150) AND MONITOR("container_spec_cpu_shares", POD, 512)),
         "p/c@300=0.5/0.5"},
        {REPLY(SERIES("app_cpu_usage_nanoseconds_total", POD, 0, 15e10) AND ASKED(POD, 2)),
         "p/c@300=0.5/2"},
        {REPLY(MONITOR("app_cpu_usage_millicores", POD, 500) AND ASKED(POD, 2)),
         "p/c@0=0.5/2 p/c@300=0.5/2"},
        {REPLY(SERIES("container_cpu_usage_seconds", POD, 0, 150) AND ASKED(POD, 2)),
         "p/c@300=0.5/2"},
        {REPLY(MONITOR("pod:container_cpu_usage_seconds_total:sum_irate", POD, 0.5)
                   AND ASKED(POD, 2)),
         "p/c@0=0.5/2 p/c@300=0.5/2"},
    };
    assert_reads(cases, G_N_ELEMENTS(cases));
}

static void a_file_of_requests_must_hold_requests(void)
{
    GError *error = NULL;
    g_autoptr(Trace) trace =
        read_replies(REPLY(USE(POD, 30)), METRIC_REQUEST,
                     REPLY(MONITOR("container_spec_cpu_shares", POD, 128)), &error);
    assert_rows(trace, "p/c@300=0.1/0.125");
    const char *const cases[][2] = {
        {REPLY(MONITOR("container_spec_cpu_shares", POD, 2)), "no CPU request"},
        {REPLY(MONITOR("container_spec_cpu_quota", POD, 50000)), "container_spec_cpu_quota"},
        {REPLY(MONITOR("container_spec_memory_limit_bytes", POD, 1024)), "not a CPU request"},
        {REPLY(USE(POD, 30)), "not a CPU request"},
        {REPLY(ASKED("'pod':'other'", 1)), "none of the CPU requests match"},
        {REPLY(""), "other.json is empty"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_null(read_replies(REPLY(USE(POD, 30)), METRIC_REQUEST, cases[i][0], &error));
        assert_refused(&error, cases[i][1]);
    }
    g_assert_null(
        read_replies(REPLY(MONITOR("docker_cpu_usage_percent", POD, 50)), 0, NULL, &error));
    assert_refused(&error, "docker_cpu_usage_percent");
}

#define EAST POD ",'cluster':'e','node':'n'"
#define WEST POD ",'cluster':'w','node':'n'"
#define ON(node) POD ",'node':'" node "'"

static void tasks_that_share_a_name_stay_apart(void)
{
    const char *const cases[][2] = {
        {REPLY(USE(EAST, 150) AND USE(WEST, 75) AND ASKED(EAST, 1) AND ASKED(WEST, 2)),
         "e/p/c@300=0.5/1 w/p/c@300=0.25/2"},
        {REPLY(USE(ON("a"), 150) AND USE(ON("b"), 75) AND ASKED(ON("a"), 1) AND ASKED(ON("b"), 2)),
         "a:p/c@300=0.5/1 b:p/c@300=0.25/2"},
        {REPLY(USE(EAST, 150) AND ASKED(POD, 1)), "p/c@300=0.5/1"},
        {REPLY(USE(POD, 150) AND ASKED("'pod':'ksm','container':'ksm','exported_pod':'p',"
                                       "'exported_container':'c'",
                                       1)),
         "p/c@300=0.5/1"},
    };
    assert_reads(cases, G_N_ELEMENTS(cases));
}

static void one_use_counts_once(void)
{
    const char *const cases[][2] = {
        {REPLY(USE(ON("a"), 150) AND USE(ON("a") ",'id':'/k/1'", 150) AND ASKED(POD, 1)),
         "p/c@300=0.5/1"},
        {REPLY(MONITOR("pod:container_cpu_usage_seconds_total:sum_irate", POD, 0.5) AND USE(
             POD, 150) AND ASKED(POD, 1) AND MONITOR("container_spec_cpu_shares", POD, 998)),
         "p/c@300=0.5/1"},
    };
    assert_reads(cases, G_N_ELEMENTS(cases));
    GError *error = NULL;
    g_autoptr(Trace) trace =
        read_replies(REPLY(USE(POD, 150) AND ASKED(POD, 1)
                               AND MONITOR("container_memory_working_set_bytes", POD, 5)
                                   AND MONITOR("container_memory_usage_bytes", POD, 9)),
                     0, NULL, &error);
    g_assert_cmpfloat(trace_series(trace, TRACE_MEMORY)[0], ==, 5);
}

#define JOB(id, node) "'jobid':'" #id "','instance':'" node "'"

static void a_slurm_job_is_a_task_on_each_of_its_nodes(void)
{
    const char *const cases[][2] = {
        {REPLY(JOB_USE(JOB(7, "a") ",'step':'0'", 290) AND JOB_USE(JOB(7, "a"), 300)
                   AND JOB_USE(JOB(7, "a") ",'step':'0','task':'1'", 280)
                       AND JOB_USE(JOB(8, "a"), 150) AND MONITOR("cgroup_cpus", JOB(7, "a"), 4)
                           AND MONITOR("cgroup_cpus", JOB(8, "a"), 1)),
         "7@300=1/4 8@300=0.5/1"},
        {REPLY(JOB_USE(JOB(7, "a"), 300) AND JOB_USE(JOB(7, "b"), 600) AND MONITOR(
             "cgroup_cpus", JOB(7, "a"), 4) AND MONITOR("cgroup_cpus", JOB(7, "b"), 2)),
         "a:7@300=1/4 b:7@300=2/2"},
        {REPLY(SERIES("slurm_job_core_usage_total", "'slurmjobid':'7','core':'0'", 0, 3e11)
                   AND SERIES("slurm_job_core_usage_total", "'slurmjobid':'7','core':'1'", 0, 15e10)
                       AND MONITOR("job_cpu_request", "'slurmjobid':'7'", 2)),
         "7@300=1.5/2"},
    };
    assert_reads(cases, G_N_ELEMENTS(cases));
}

static void what_the_server_warns_of_is_passed_on(void)
{
    const char *const cases[][2] = {{"'warnings':['store 3 is down']", "store 3 is down"},
                                    {"'infos':['might not be a counter']", "not be a counter"},
                                    {"'isPartial':true", "partial"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *reply =
            g_strconcat("{", cases[i][0], ",'status':'success','data':{'result':[",
                        USE(POD, 30) AND ASKED(POD, 1), "]}}", NULL);
        GError *error = NULL;
        g_autoptr(Trace) trace = read_replies(reply, 0, NULL, &error);
        g_assert_cmpuint(trace->warnings->len, ==, 1);
        g_assert_nonnull(strstr(trace->warnings->pdata[0], cases[i][1]));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_name_gives_the_unit);
    ADD_TEST(a_file_of_requests_must_hold_requests);
    ADD_TEST(tasks_that_share_a_name_stay_apart);
    ADD_TEST(one_use_counts_once);
    ADD_TEST(a_slurm_job_is_a_task_on_each_of_its_nodes);
    ADD_TEST(what_the_server_warns_of_is_passed_on);
    return g_test_run();
}
