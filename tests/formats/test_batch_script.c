#include "check.h"
#include "io/formats/batch_request.h"

#define MIB 0x1p20
#define GIB 0x1p30
#define KEEP NAN

static BatchScript *parse(const char *header, GError **error)
{
    g_autofree char *text = g_strconcat("#!/bin/sh\n", header, "\nrun it\n", NULL);
    return batch_script_parse("job.sh", text, strlen(text), error);
}

static void every_spelling_is_read(void)
{
    static const struct {
        const char *header;
        SbatchOption option;
        double number;
    } cases[] = {
        {"#SBATCH --time=90", SBATCH_TIME, 5400},
        {"#SBATCH --time 90:01", SBATCH_TIME, 5460},
        {"#SBATCH -t1:30:00", SBATCH_TIME, 5400},
        {"#SBATCH -t 1-2", SBATCH_TIME, 26 * 3600},
        {"#SBATCH -Qt 0-2:30", SBATCH_TIME, 9000},
        {"#SBATCH\t-t '1-0:0:30' # a day", SBATCH_TIME, 86460},
        {"#SBATCH -t\n#SBATCH 5", SBATCH_TIME, 300},
        {"#SBATCH -t 5\n\n  # again\n#SBATCH -t 7\r", SBATCH_TIME, 420},
        {"#SBATCH --time=unlimited", SBATCH_TIME, INFINITY},
        {"#SBATCH -t 0", SBATCH_TIME, INFINITY},
        {"#SBATCH --time-m=5", SBATCH_TIME_MIN, 300},
        {"#SBATCH --time-min=5", SBATCH_TIME, NAN},
        {"##SBATCH -t 5\n# SBATCH -t 5\n #SBATCH -t 5\n#sbatch -t 5", SBATCH_TIME, NAN},
        {"#SBATCH -J a # -t 5", SBATCH_TIME, NAN},
        {"#SBATCH --comment -t5 -J -t5 -o -t5", SBATCH_TIME, NAN},
        {"set -e\n#SBATCH -t 5", SBATCH_TIME, NAN},
        {"#SBATCH --requeue --site-flag -k --mem 1500", SBATCH_MEM, 1500 * MIB},
        {"#SBATCH \"--mem=4gb\"", SBATCH_MEM, 4 * GIB},
        {"#SLURM --mem=1500K", SBATCH_MEM, 2 * MIB},
        {"#SBATCH--mem=1T", SBATCH_MEM, 1024 * GIB},
        {"#SBATCH --mem=0", SBATCH_MEM, INFINITY},
        {"#SBATCH --mem-bind=local --mem-per-c=2G", SBATCH_MEM_PER_CPU, 2 * GIB},
        {"#SBATCH --exclusive -c4", SBATCH_CPUS_PER_TASK, 4},
        {"#SBATCH --nodelist=a -N 2-4", SBATCH_NODES, 4},
        {"#SBATCH --tasks-per-node=3", SBATCH_NTASKS_PER_NODE, 3},
        {"#SBATCH --signal=B:USR1@300", SBATCH_SIGNAL, 300},
        {"#SBATCH -a 0,5-15:2,20-21,%4", SBATCH_ARRAY, 9},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(BatchScript) script = parse(cases[i].header, &error);
        g_assert_no_error(error);
        double number = batch_script_number(script, cases[i].option);
        if (number != cases[i].number && !(isnan(number) && isnan(cases[i].number)))
            g_error("'%s' gave %g", cases[i].header, number);
    }
    g_autoptr(BatchScript) script = parse("#SBATCH --job=\"a #1\"\\#\necho\n#SBATCH -J b", NULL);
    g_assert_cmpstr(batch_script_text(script, SBATCH_JOB_NAME), ==, "a #1#");
    g_assert_cmpuint(batch_script_ignored_line(script), ==, 4);
}

static void what_sbatch_refuses_is_refused_with_its_line(void)
{
    static const char *const cases[][2] = {
        {"#SBATCH -J a\n#SBATCH --time=2h", "job.sh:3: --time takes"},
        {"#SBATCH --mem=1.5G", "job.sh:2: --mem takes"},
        {"#SBATCH --mem=$MEMORY", "job.sh:2: --mem takes"},
        {"#SBATCH -c 0", "job.sh:2: --cpus-per-task takes"},
        {"#SBATCH -a 9-1", "job.sh:2: --array takes"},
        {"#SBATCH -J 'a", "job.sh:2: a quote"},
        {"#SBATCH --mem", "job.sh:2: --mem lacks"},
        {"#SBATCH --mem=1G\n#SBATCH --mem-per-cpu=1G", "job.sh:3: sbatch takes only one"},
        {"#SBATCH -n 1\n#SBATCH hetjob\n#SBATCH -n 2", "job.sh:3: a heterogeneous"},
        {"# a\r#SBATCH -t 5", "end with CR alone"},
        {"#PBS -l walltime=1:00:00", "job.sh:2: brim reads only #SBATCH"},
    };
    g_autoptr(GError) error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_null(parse(cases[i][0], &error));
        assert_refused(&error, cases[i][1]);
    }
    g_assert_null(batch_script_parse("job.sh", "#!\0", 3, &error));
    assert_refused(&error, "not plain text");
    g_assert_null(batch_script_parse("job.sh", "ls\n", 3, &error));
    assert_refused(&error, "job.sh:1: sbatch needs #!");
}

/* The latest run had 8 CPUs, 2 GPUs, 8 GiB and 2 hours, on one node. */
static LoggedJob job_of(const BatchScript *script)
{
    LoggedJob job = logged_blank();
    job.cpus = 8;
    job.gpus = 2;
    job.nodes = 1;
    job.memory_request = 8 * GIB;
    job.limit = 7200;
    batch_request_read(script, &job);
    return job;
}

static GString *edit(const BatchScript *script, JobTotals wanted, BatchRequest *request)
{
    LoggedJob job = job_of(script);
    *request = batch_request_change(script, &job, wanted);
    g_autoptr(GArray) changes = NULL;
    return batch_script_edit(script, request->numbers, &changes);
}

static void a_request_is_changed_in_its_own_terms(void)
{
    static const struct {
        const char *before;
        JobTotals wanted;
        const char *after;
    } cases[] = {
        {"#SBATCH -t 120  --mem '8G' -c8 # big",
         {GIB, 600, 2},
         "#SBATCH -t 00:10:00  --mem 1G -c2 # big"},
        {"#SBATCH --mem=1G\n#SBATCH --mem=8G",
         {1e9, KEEP, KEEP},
         "#SBATCH --mem=1G\n#SBATCH --mem=954M"},
        {"#SBATCH --mem=1024 -t 10", {GIB, 600, KEEP}, "#SBATCH --mem=1024 -t 10"},
        {"#SBATCH -J a\r",
         {GIB, 90000, 1},
         "#SBATCH -J a\r\n#SBATCH --time=1-01:00:00\r\n#SBATCH --mem=1G\r"},
        {"#SBATCH -c 8 --mem-per-cpu=1G", {GIB, KEEP, 2}, "#SBATCH -c 2 --mem-per-cpu=512M"},
        /* Fewer CPUs must not take memory away. */
        {"#SBATCH -c 8 --mem-per-cpu=1G", {KEEP, KEEP, 2}, "#SBATCH -c 2 --mem-per-cpu=4G"},
        {"#SBATCH -c 8", {KEEP, KEEP, 2}, "#SBATCH -c 2\n#SBATCH --mem=8G"},
        {"#SBATCH -N1 -n 4 -c 4 --mem-per-cpu=1G",
         {2 * GIB, KEEP, 5},
         "#SBATCH -N1 -n 4 -c 2 --mem-per-cpu=256M"},
        {"#SBATCH -n 8 --mem=8G", {KEEP, KEEP, 1}, "#SBATCH -n 8 --mem=8G"},
        {"#SBATCH -c 8 --exclusive", {KEEP, KEEP, 1}, "#SBATCH -c 8 --exclusive"},
        /* One node may need all of the memory. */
        {"#SBATCH -N 4 --mem=8G", {4 * GIB, KEEP, KEEP}, "#SBATCH -N 4 --mem=4G"},
        {"#SBATCH -N 4 --mem=8G", {16 * GIB, KEEP, KEEP}, "#SBATCH -N 4 --mem=8G"},
        {"#SBATCH -N 4 --mem=8G", {64 * GIB, KEEP, KEEP}, "#SBATCH -N 4 --mem=16G"},
        {"#SBATCH -n 8 --mem-per-cpu=2G", {GIB, KEEP, KEEP}, "#SBATCH -n 8 --mem-per-cpu=1G"},
        {"#SBATCH --mem-per-gpu=4G", {GIB, KEEP, KEEP}, "#SBATCH --mem-per-gpu=512M"},
        {"#SBATCH -t 120 --time-min=30", {KEEP, 600, KEEP}, "#SBATCH -t 00:30:00 --time-min=30"},
        {"#SBATCH -t 120 --signal=2@300", {KEEP, 600, KEEP}, "#SBATCH -t 00:16:00 --signal=2@300"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(BatchScript) script = parse(cases[i].before, NULL);
        BatchRequest request;
        g_autoptr(GString) text = edit(script, cases[i].wanted, &request);
        g_autofree char *expected = g_strconcat("#!/bin/sh\n", cases[i].after, "\nrun it\n", NULL);
        g_assert_cmpstr(text->str, ==, expected);
    }
}

static const char *pick(GRand *random, const char *const *words)
{
    return words[g_rand_int_range(random, 0, (int)g_strv_length((char **)words))];
}

static void an_edited_script_asks_for_at_least_the_advice(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    const char *const *const choices[] = {
        WORDS("", "-t 300", "--time='1-0'", "-Ot0"),
        WORDS("", "--mem=9G", "--mem 0", "--mem-per-cpu 700", "--mem-per-g=3g"),
        WORDS("", "-c 6", "--cpus-per-task=\"1\""),
        WORDS("", "-n 5", "--ntasks-per-node=2"),
        WORDS("", "-N 1", "--nodes=3"),
        WORDS("", "-J 'a -t 5'", "--signal=USR1"),
    };
    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) header = g_string_new("#SBATCH");
        for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
            g_string_append_printf(header, "%s%s", pick(random, WORDS(" ", "\t", " # a\n#SBATCH ")),
                                   pick(random, choices[i]));
        g_autoptr(BatchScript) script = parse(header->str, NULL);
        JobTotals wanted = {exp2(g_rand_double_range(random, 20, 38)),
                            g_rand_double_range(random, 1, 2e5), g_rand_int_range(random, 1, 9)};
        BatchRequest request;
        g_autoptr(GString) text = edit(script, wanted, &request);
        g_autoptr(BatchScript) edited = batch_script_parse("job.sh", text->str, text->len, NULL);
        LoggedJob before = job_of(script), after = job_of(edited);
        g_assert_cmpfloat(after.memory_request, >=, wanted.memory);
        g_assert_cmpfloat(after.limit, >=, wanted.limit);
        assert_between(after.cpus, fmin(wanted.cpus, before.cpus), before.cpus);
        g_assert_cmpfloat(after.memory_request, ==, request.totals.memory);
        g_assert_cmpfloat(after.limit, ==, request.totals.limit);
        g_assert_cmpfloat(after.cpus, ==, request.totals.cpus);
        g_assert_cmpstr(batch_script_text(edited, SBATCH_JOB_NAME), ==,
                        batch_script_text(script, SBATCH_JOB_NAME));
        g_assert_true(g_str_has_suffix(text->str, "\nrun it\n"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(every_spelling_is_read);
    ADD_TEST(what_sbatch_refuses_is_refused_with_its_line);
    ADD_TEST(a_request_is_changed_in_its_own_terms);
    ADD_TEST(an_edited_script_asks_for_at_least_the_advice);
    return g_test_run();
}
