#include <glob.h>

#include "core/cpu/features.h"
#include "formats/trace_check.h"
#include "io/formats/draft.h"
#include "io/formats/model_file.h"

#define HEADER "task,time,cpu,request\n"

static Trace *read_files(const char *const *paths, double step, int64_t *skipped, GError **error)
{
    g_auto(Reading) reading = {0};
    Trace *trace = traces_read(&(TraceFiles){{(char *const *)paths}, step, NAN}, &reading, error);
    *skipped = reading_skipped(&reading);
    return trace;
}

static Trace *read_text(const char *text, double step, GError **error)
{
    g_autofree char *path = scratch_file("trace", text);
    return read_files(WORDS(path), step, &(int64_t){0}, error);
}

static void a_table_reads_the_same_however_saved(void)
{
    const char *const texts[] = {
        HEADER "b,0,0.5,2\na,0,1,1\nb,300,1.25,2\n",
        "task,time (min),cpu (millicores),request [vCPU]\nb,0,500,2\na,0,1000,1\nb,5,1250,2\n",
        HEADER "b,300,1250m,2\na,0,1,1000m\nb,0,500m,2\n",
        HEADER "b,300,1250000000n,2\na,0,1000000u,1\nb,0,500m,2\n",
        "task,time (us),cpu (% of a core),request\nb,0,50,2\na,0,100%,1\nb,300000000,125,2\n",
        "task,time [\302\265s],cpu [% of request],request\nb,0,25,2\na,0,100,1\nb,3e8,62.5 %,2\n",
        "task,time (nanoseconds),cpu,request\nb,0,.5,2\na,0,1,1\nb,300000000000,1.25,2\n",
        "Usage of March\n\nRequest;CPU "
        "(cores);TASK;Time;Note\r\n2;0,5;b;0;x\r\n;;;;\r\n1;1;a;0;\r\n2;1,25;b;300;\r\n",
        "task\ttime\tcpu\trequest\nb\t1970-01-01T00:00:00Z\t.5\t2\na\t1970-01-01 "
        "01:00+01:00\t1\t1\n"
        "b\t1970-01-01T00:05:00Z\t1.25\t2",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        GError *error = NULL;
        g_autoptr(Trace) trace = read_text(texts[i], 0, &error);
        assert_rows(trace, "b@0=0.5/2 b@300=1.25/2 a@0=1/1");
        g_assert_cmpuint(trace->series_count, ==, 0);
    }
}

static void a_bad_table_is_refused_with_its_line(void)
{
    const char *const cases[][2] = {
        {HEADER "a,0,1,1\na,300,lots,1\n", "trace:3: cpu"},
        {"task,time,cpu\na,0,1\n", "no column 'request'"},
        {"task,time,cpu %,request\na,0,50,1\n", "in percent"},
        {"task,time,cpu (percent),request\na,0,50,1\n", "`cpu (% of a core)`"},
        {HEADER "a,1700000000000,1,1\n", "cannot be in seconds"},
        {HEADER "a,900000000,1,1\na,900000000000,1,1\n", "trace:3: time"},
        {HEADER "a,1700000000000,1,1\n", "`time [ms]`"},
        {"time,instance,machine_id,mean_cpu\n0,a,7,1\n", "cpu=HEADING,request=HEADING"},
        {"time,cpu,machine_id,job_id,cpu_request\n0,1,7,5,2\n", "task=HEADING,request=HEADING"},
        {"timestamp,vm,cpu_cores,cpu_usage %\n0,a,2,50\n0,b,4,10\n", "task=HEADING"},
        {"a,b,c,d,e,f,g,h,i,j,k,l,m\n1,2,3,4,5,6,7,8,9,10,11,12,13\n", "task=HEADING"},
        {"task,time,cpu (MHz),request\na,0,50,1\n", "such as cores"},
        {HEADER, "no samples"},
        {"", "is empty"},
        {"{\"jobs\": []}", "not a reply of Prometheus"},
        {"{\"status\":\"error\",\"error\":\"too many points\"}", "too many points"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(read_text(cases[i][0], 0, &error));
        assert_refused(&error, cases[i][1]);
    }
}

static void uneven_steps_and_gaps_are_mended_and_counted(void)
{
    GError *error = NULL;
    g_autoptr(Trace) trace = read_text(
        HEADER "a,0,1,4\na,301,1,4\na,301,3,4\na,600,1,4\na,899,1,4\na,1290,1,4\na,2490,1,4\n", 0,
        &error);
    assert_rows(trace, "a@0=1/4 a@301=2/4 a@600=1/4 a@899=1/4 a@1290=1/4 a@2490=1/4");
    g_assert_cmpfloat(trace->step, ==, 300);
    Repairs expected = {.merged = 1, .uneven = 1, .gaps = 1, .missing_steps = 3};
    g_assert_cmpmem(&trace->repairs, sizeof expected, &expected, sizeof expected);
}

static void a_longer_step_is_seen_when_its_last_sample_is(void)
{
    GError *error = NULL;
    g_autoptr(Trace) trace =
        read_text(HEADER "a,0,1,4\na,60,2,4\na,120,3,4\na,180,4,8\n", 120, &error);
    assert_rows(trace, "a@60=1.5/4 a@180=3.5/8");
}

#define SAMPLE(name) SAMPLES "/traces/" name

static void prometheus_counts_each_container_once(void)
{
    GError *error = NULL;
    int64_t skipped;
    g_autoptr(Trace) trace =
        read_files(WORDS(SAMPLE("requests.json"), SAMPLE("cpu-later.json"), SAMPLE("cpu.json")), 0,
                   &skipped, &error);
    assert_rows(trace, "shop/web-0/app@60=0.5/2 shop/web-0/app@120=0.25/2 shop/web-0/app@180=1/2 "
                       "shop/web-0/app@240=1.5/2");
    g_assert_cmpstr(trace->machines->pdata[0], ==, "n1");
    g_assert_cmpfloat(trace_series(trace, TRACE_MEMORY_REQUEST)[0], ==, 1024);
    /* The root, the pod, and the rates of the pause container, which has no request. */
    g_assert_cmpint(skipped, ==, 2 + 2 + 1);
    g_assert_null(read_files(WORDS(SAMPLE("cpu.json")), 0, &skipped, &error));
    assert_refused(&error, "--requests FILE");
}

static void google_takes_requests_from_its_events(void)
{
    GError *error = NULL;
    int64_t skipped;
    g_autoptr(Trace) trace =
        read_files(WORDS(SAMPLE("task_usage.csv"), SAMPLE("task_events.csv")), 0, &skipped, &error);
    assert_rows(trace, "7/0/91@600=0.02/0.125 7/0/91@900=0.05/0.25");
    g_assert_cmpint(skipped, ==, 1);
    g_assert_null(read_files(WORDS(SAMPLE("task_usage.csv")), 0, &skipped, &error));
    assert_refused(&error, "task_events");
}

#define USAGE_ROW(ids) "600000000,900000000," ids ",0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0\n"
#define EVENT_ROW(ids) "0,," ids ",0,u,0,0,2,0,0,0\n"

static Trace *read_two(const char *text, const char *other, GError **error)
{
    g_autofree char *path = scratch_file("one", text), *other_path = scratch_file("two", other);
    return read_files(WORDS(path, other_path), 0, &(int64_t){0}, error);
}

static void google_ids_match_however_numbers_are_spelled(void)
{
    const char *const cases[][2] = {
        {USAGE_ROW("6250000001,3,9"), EVENT_ROW("6250000001.0,3.0,9.0")},
        {USAGE_ROW("6250000001.00,3,9.0"), EVENT_ROW("6.250000001e+09,3,")},
    };
    GError *error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Trace) trace = read_two(cases[i][0], cases[i][1], &error);
        assert_rows(trace, "6250000001/3/9@600=0.5/2");
    }
    g_assert_null(read_two(USAGE_ROW("6.25E+09,3,9"), EVENT_ROW("6.25E+09,3,9"), &error));
    assert_refused(&error, "rounded");
    g_assert_null(read_two(USAGE_ROW("4,3,9"), EVENT_ROW("8,3,9"), &error));
    assert_refused(&error, "none of the job IDs");
}

static void columns_may_give_a_unit(void)
{
    g_autofree char *path = scratch_file("trace", "stamp,id,machine_id,load,limit\n"
                                                  "600300000000,a,7,50,2\n");
    g_auto(Reading) reading = {
        .columns = g_strdup("time [us]=stamp,task=id,cpu (% of a core)=load,request=limit")};
    GError *error = NULL;
    g_autoptr(Trace) trace =
        traces_read(&(TraceFiles){{(char *const *)WORDS(path)}, 0, NAN}, &reading, &error);
    assert_rows(trace, "a@600300=0.5/2");
    g_assert_cmpfloat(trace->time[0], ==, 600300);
}

static void figures_that_look_like_another_unit_get_a_warning(void)
{
    const char *const cases[][2] = {
        {HEADER "a,0,30,2\na,300,50,2\n",
         "20 times the request on average, so it may be in percent"},
        {HEADER "a,0,0.1,500\na,300,0.2,500\n", "may be in millicores"},
        {HEADER "a,0,1,2\na,60000,1,2\n", "may be in milliseconds"},
        {HEADER "db,0,1,2\ndb,0,2,4\ndb,300,1,2\ndb,300,2,4\n", "repeat a task and a time"},
        {HEADER "5,0,1,2\n5.0,300,1,2\n", "5 and 5.0"},
        {HEADER "5,0,3,2\n5,86400,3,2\n6.0,0,0,64\n", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_autoptr(Trace) trace = read_text(cases[i][0], 0, &error);
        g_assert_cmpuint(trace->warnings->len, ==, cases[i][1] != NULL);
        g_assert_true(!cases[i][1] || strstr(trace->warnings->pdata[0], cases[i][1]));
    }
}

static void bitbrains_is_in_seconds_and_percent(void)
{
    GError *error = NULL;
    int64_t skipped;
    g_autoptr(Trace) trace = read_files(WORDS(SAMPLE("vm9.csv")), 0, &skipped, &error);
    assert_rows(trace, "vm9@1372629804=0.2/2 vm9@1372630104=2.1/2");
    g_assert_cmpfloat(trace_series(trace, TRACE_MEMORY)[0], ==, 1024 * 100);
    g_assert_cmpint(skipped, ==, 1);
    g_autofree char *path =
        scratch_file("7.CSV", "Timestamp [ms];CPU cores;CPU usage [%]\n1372629804000;2;50\n");
    g_autoptr(Trace) saved = read_files(WORDS(path), 0, &skipped, &error);
    assert_rows(saved, "7@1372629804=1/2");
}

static GString *written(const UsageModel *model)
{
    g_autofree char *bytes = NULL;
    size_t length;
    FILE *file = open_memstream(&bytes, &length);
    model_file_write(file, model);
    fclose(file);
    return g_string_new_len(bytes, (gssize)length);
}

static void a_model_comes_back_whole_or_not_at_all(void)
{
    g_autofree UsageModel *model = g_new0(UsageModel, 1);
    model->step = 300;
    model->net.inputs = FEATURES;
    model->net.layers[2].bias[7] = 0.25F;
    g_autoptr(GString) file = written(model);
    GError *error = NULL;
    g_autofree UsageModel *read = model_file_parse(file->str, file->len, &error);
    g_assert_cmpmem(read, sizeof *read, model, sizeof *model);
    g_assert_null(model_file_parse(file->str, file->len - 1, &error));
    assert_refused(&error, "damaged");
    file->str[5000] ^= 1;
    g_assert_null(model_file_parse(file->str, file->len, &error));
    assert_refused(&error, "damaged");
    file->str[strlen("brim usage model ")] = '2';
    g_assert_null(model_file_parse(file->str, file->len, &error));
    assert_refused(&error, "newer");
    g_autofree char *newer = scratch_file("newer.model", "brim usage model 10\n");
    g_autofree char *current = scratch_file("current.model", "brim usage model 1\n2");
    g_assert_true(model_file_is_newer(newer));
    g_assert_false(model_file_is_newer(current));
    file->str[strlen("brim usage model ")] = 'x';
    g_assert_null(model_file_parse(file->str, file->len, &error));
    assert_refused(&error, "damaged");
    model->group_stats.names[9].peak = NAN;
    g_autoptr(GString) unsound = written(model);
    g_assert_null(model_file_parse(unsound->str, unsound->len, &error));
    assert_refused(&error, "damaged");
}

static void a_program_that_must_end_leaves_no_draft(void)
{
    g_autofree char *path = scratch_file("out.csv", "old"), *kept = NULL;
    g_autofree char *pattern = g_strconcat(path, "*", NULL);
    g_autoptr(Draft) draft = draft_open(path, NULL);
    fputs("half", draft_file(draft));
    fflush(draft_file(draft));
    draft_discard_all();
    glob_t found;
    g_assert_cmpint(glob(pattern, 0, NULL, &found), ==, 0);
    g_assert_cmpuint(found.gl_pathc, ==, 1);
    globfree(&found);
    g_file_get_contents(path, &kept, NULL, NULL);
    g_assert_cmpstr(kept, ==, "old");
}

static void extra_columns_leave_room_for_memory_and_deadline(void)
{
    GError *error = NULL;
    g_autoptr(Trace) trace =
        read_text("task,time,cpu,request,memory (MB),deadline (h),a,b,c,d,e,f,g,h,i,j,k,l\n"
                  "a,0,1,1,,,1,1,1,1,1,1,1,1,1,1,1,1\na,300,1,1,3,2,1,1,1,1,1,1,1,1,1,1,1,1\n",
                  0, &error);
    g_assert_nonnull(trace_series(trace, TRACE_DEADLINE));
    g_assert_cmpfloat(trace_series(trace, TRACE_DEADLINE)[1], ==, 7200);
    g_assert_cmpfloat(trace_series(trace, TRACE_MEMORY)[1], ==, 3 << 20);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_table_reads_the_same_however_saved);
    ADD_TEST(a_bad_table_is_refused_with_its_line);
    ADD_TEST(uneven_steps_and_gaps_are_mended_and_counted);
    ADD_TEST(a_longer_step_is_seen_when_its_last_sample_is);
    ADD_TEST(prometheus_counts_each_container_once);
    ADD_TEST(google_takes_requests_from_its_events);
    ADD_TEST(google_ids_match_however_numbers_are_spelled);
    ADD_TEST(columns_may_give_a_unit);
    ADD_TEST(figures_that_look_like_another_unit_get_a_warning);
    ADD_TEST(bitbrains_is_in_seconds_and_percent);
    ADD_TEST(a_model_comes_back_whole_or_not_at_all);
    ADD_TEST(a_program_that_must_end_leaves_no_draft);
    ADD_TEST(extra_columns_leave_room_for_memory_and_deadline);
    return g_test_run();
}
