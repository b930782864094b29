#include "logs.h"

#define WHEN "2025-03-14T08:00:00|00:01:00"
#define FIXED_HEADER                                                                               \
    "JobID           JobName      User     Submit    Elapsed     MaxRSS \n"                        \
    "------------ ---------- --------- ---------- ---------- ---------- \n"

static void a_stray_separator_goes_where_it_fits(void)
{
#define HEADER "JobID|JobName|User|Partition|Constraints|Submit|Elapsed\n"
    const LogCase cases[] = {
        {HEADER "1|fit|bo|gpu|a|b|" WHEN, NULL, "1 bo fit gpu run=60/?"},
        {HEADER "1|x|y|bo|gpu||" WHEN, NULL, "1 bo x|y gpu run=60/"},
        {HEADER "1|fit|bo|gpu||" WHEN "\n2|x|y|bo|gpu|a|" WHEN "\n3|x|bo|gpu|a|b|" WHEN, NULL,
         "1 bo fit gpu run=60/2 bo x|y gpu run=60/3 bo x gpu run=60/"},
        {"JobID|JobName|SubmitLine|Submit|Elapsed\n1|x|y|sbatch -J x|y --wrap=a | b|" WHEN, NULL,
         "1  x|y  run=60/"},
        {"JobID|JobName|User|WorkDir|Submit|Elapsed\n1|x|bo|/a|b|" WHEN, NULL, "1 bo x  run=60/"},
        {"1|x|y|5|60|\n2|z|5|60|bo", "JobID,JobName,Submit,Elapsed,User",
         "1  x|y  run=60/2 bo z  run=60/"},
        {"my fit^|^1^|^5^|^60", "JobName,JobID,Submit,Elapsed", "1  my fit  run=60/"},
        {"JobID,NodeList,Submit,Elapsed,User\n1,n1,n3,5,60,bo", NULL, "1 bo   run=60/"},
    };
    assert_cases(cases, G_N_ELEMENTS(cases));
}

static void any_delimiter_will_do_with_or_without_a_header(void)
{
    const char *const delimiters[] = {"|", "^|^", "||", "@@", "<SEP>", "\u00a6", "\037", "\t", ";"};
    for (size_t i = 0; i < 4 * G_N_ELEMENTS(delimiters); i++) {
        bool has_header = i % 2, has_ending = i / 2 % 2;
        g_autoptr(GString) text =
            g_string_new(has_header ? "JobID!Comment!Submit!Elapsed!NodeList!JobName$" : "");
        g_string_append(text, "7_1!!5!00:01:00!n1,n3,n5,n7,n9,n11,n13!a|b$8!!5!00:01:00!n1!c$");
        g_string_replace(text, "$", has_ending ? "!\n" : "\n", 0);
        g_string_replace(text, "!", delimiters[i / 4], 0);
        assert_cases(&(LogCase){text->str,
                                has_header ? NULL : "JobID,Comment,Submit,Elapsed,NodeList,JobName",
                                "7_1  a|b  run=60/8  c  run=60/"},
                     1);
    }
}

static void a_script_may_have_blank_lines_and_pipes(void)
{
#define SCRIPT "sbatch --wrap=a | b | c | d\n\n# then\n---\n3 more\ne | f"
    const char *jobs = "1 bo   run=60/2 cy   run=60/";
    const LogCase cases[] = {
        {"JobID|User|Submit|Elapsed|SubmitLine\n1|bo|" WHEN "|" SCRIPT "\n2|cy|" WHEN "|srun\n",
         NULL, jobs},
        {"JobID|SubmitLine|User|Submit|Elapsed\n1|" SCRIPT "|bo|" WHEN "\n2|srun|cy|" WHEN, NULL,
         jobs},
        {"JobID|User|Submit|Elapsed|SubmitLine|\n1|bo|" WHEN "|" SCRIPT "|\n2|cy|" WHEN "|srun|\n",
         NULL, jobs},
        {"JobID|Submit|Elapsed|JobName\n1|" WHEN "|a\nb\n", NULL, "1  a\nb  run=60/?"},
    };
    assert_cases(cases, G_N_ELEMENTS(cases));
}

static void what_was_cut_is_refused(void)
{
    const char *const cases[][2] = {
        {"JobID|Submit|Elapsed|User|WorkDir\n1|" WHEN "|bo|/a\no|/b\n", "log:3: has 2 columns"},
        {"JobID|Submit|Elapsed|User|Comment\n1|" WHEN "|bo|\n01:00|cy|x\n", "log:3: has 3 columns"},
        {"JobID|Submit|Elapsed|User|JobName\n1|" WHEN "|bo|a\n2|" WHEN "|cy|b\nbo|x\n",
         "log:4: has 2 columns"},
        {"JobID|JobName|User|Submit|Elapsed\n1|a|b\no|" WHEN "\n", "log:2: is cut short in User"},
        {"JobID|Submit|Elapsed|JobName\n1|" WHEN "|a2|" WHEN "|b\n", "log:2: has 7 columns"},
        {"JobID|Submit|Elapsed|User|SubmitLine\n1|" WHEN "|bo|srun a\ny|srun b\n", "log:3: has 2"},
        {"JobID|Submit|Elapsed\n1|5|01:0", "log:2: Elapsed"},
        {FIXED_HEADER "52000300_10+        fit        bo          5   00:01:00            \n",
         "log:3: JobID '52000300_10+' was cut"},
    };
    assert_refusals(cases, G_N_ELEMENTS(cases));
}

static void steps_with_a_cut_id_are_still_steps(void)
{
    const LogCase cases[] = {
        {FIXED_HEADER "52000300_100        fit        bo          5   00:01:00            \n"
                      "52000300_10+      batch                    5   00:01:00         2M \n"
                      "52000300_10+     python                    5   00:01:00         3M \n"
                      "52000300_2   long-name+        bo          5   00:01:00            \n"
                      "52000300_2.+      batch                    5   00:01:00         4M \n",
         NULL, "52000300_100 bo fit  run=60 mem=3/52000300_2 bo long-name+  run=60 mem=4/?"},
        {"JobID        JobIDRaw         Submit    Elapsed \n"
         "------------ ------------ ---------- ---------- \n"
         "52000300_10+ 52001300              5   00:01:00 \n"
         "52000300_10+ 52001300.0            5   00:01:00 \n",
         NULL, "52001300    run=60/"},
    };
    assert_cases(cases, G_N_ELEMENTS(cases));
}

static void usage_is_that_of_all_tasks(void)
{
    const LogCase cases[] = {
        {"JobID|Submit|Elapsed|MaxRSS|TotalCPU|TRESUsageInTot\n1|5|9||00:00:00|\n"
         "1.batch|5|9|1M|00:02.500|cpu=00:00:02,mem=1M\n"
         "1.0|5|9|3M|00:00:00|cpu=1-00:00:00,energy=0,mem=10M,vmem=99M",
         NULL, "1    run=9 cpu=86402.5 mem=10/"},
        {"JobID|Submit|Elapsed|NTasks|MaxRSS\n1|5|9||\n1.0|5|9|4|3M", NULL, "1    run=9 mem=12/"},
        {"JobID|Submit|Elapsed|NTasks|MaxRSS|AveRSS|AveCPU|CPUTime\n1|5|9|||||09:00:00\n"
         "1.0|5|9|4|3M|2M|00:00:05|09:00:00",
         NULL, "1    run=9 cpu=20 mem=8/"},
        {"JobID|Submit|Elapsed|AllocTRES\n1|5|9|billing=9,cpu=4,gres/gpumem=9G,mem=2G", NULL,
         "1    run=9 cpus=4 asked=2048/"},
        {"JobID|Submit|Elapsed|NCPUS|ReqMem\n1|5|9|2|2147483748Mn", NULL,
         "1    run=9 cpus=2 asked=200/"},
        {"{\"jobs\": [{\"job_id\": 1, \"time\": {\"submission\": 5, \"elapsed\": 9}, \"state\": "
         "{\"current\": \"COMPLETED\"}, \"steps\": [{\"tres\": {\"requested\": {\"max\": "
         "[{\"type\": \"mem\", \"count\": 1048576}], \"total\": [{\"type\": \"cpu\", \"count\": "
         "7000}, {\"type\": \"mem\", \"count\": 4194304}]}}}]}]}",
         NULL, "1    run=9 cpu=7 mem=4/"},
    };
    assert_cases(cases, G_N_ELEMENTS(cases));
}

static void times_that_say_too_little_name_their_variable(void)
{
    const char *const times[] = {"3 Apr 09:10", "Ystday 09:10", "Mon 09:10",     "09:10:00",
                                 "3 Apr 2024",  "20240403",     "04/03-09:10:00"};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        g_autofree char *text =
            g_strdup_printf("JobID|JobName|Submit|Elapsed\n1|a|%s|00:01:00\n\n", times[i]);
        const char *const refused[][2] = {{text, "SLURM_TIME_FORMAT"}};
        assert_refusals(refused, 1);
    }
}

static void dates_with_a_t_and_with_a_space_agree_across_summer_time(void)
{
    g_setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    Spelling spelling = {0};
    for (int i = 0; i < 3000; i++) {
        int day = g_rand_int_range(random, 29, 33), hour = g_rand_int_range(random, 3, 25);
        g_autofree char *text =
            g_strdup_printf("2025-03-%dT%02d:%02d:%02d", day, hour, i % 60, i % 59);
        double quick, general;
        bool is_read = cell_time(text, &spelling, &quick, NULL);
        g_assert_cmpint(is_read, ==, day < 32 && hour < 24);
        g_assert_cmpint(is_read, ==,
                        cell_time(g_strdelimit(text, "T", ' '), &spelling, &general, NULL));
        g_assert_true(!is_read || quick == general);
    }
    g_unsetenv("TZ");
}

enum {
    NAME,
    USER,
    PARTITION,
    CONSTRAINTS,
    COMMENT,
    SUBMIT_LINE,
    WORK_DIR,
    ACCOUNT,
    SUBMIT,
    ELAPSED,
    COLUMNS
};

static const char *const choices[COLUMNS][5] = {
    [NAME] = {"JobName", "fit", "scan 2", "a|b", "x|y|z"},
    [USER] = {"User", "ana", "bo", "ana", "cy"},
    [PARTITION] = {"Partition", "main", "gpu", "main", "long"},
    [CONSTRAINTS] = {"Constraints", "", "big", "old|new", "[a|b|c]"},
    [COMMENT] = {"Comment", "", "see above", "p|q", "one\n\ntwo"},
    [SUBMIT_LINE] = {"SubmitLine", "sbatch a.sh", "srun b", "sbatch --wrap=a|b | c",
                     "sbatch --wrap=a | b\n\nc || d"},
    [WORK_DIR] = {"WorkDir", "/home/a", "/data/b c", "/tmp", "/d|e"},
    [ACCOUNT] = {"Account", "lab", "lab", "", "core"},
    [SUBMIT] = {"Submit", "2025-03-14T08:00:00", "1741939200", "1741939200", "1741939200"},
    [ELAPSED] = {"Elapsed", "00:01:00", "00:01:00", "00:01:00", "00:01:00"},
};

/* Columns in any order. The first rows are plain, with the first two choices. */
static void make_table(GRand *random, int plain_rows, int rows, GString *text, GString *jobs)
{
    int order[COLUMNS] = {0};
    for (int i = 0; i < COLUMNS; i++) {
        int other = g_rand_int_range(random, 0, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (int row = 0; row <= rows; row++) {
        const char *cells[COLUMNS];
        for (int i = 0; i < COLUMNS; i++)
            cells[i] = choices[i][row ? g_rand_int_range(random, 1, row <= plain_rows ? 3 : 5) : 0];
        if (row)
            g_string_append_printf(jobs, "%d %s %s %s run=60/", row, cells[USER], cells[NAME],
                                   cells[PARTITION]);
        g_string_append_printf(text, row ? "%d" : "JobID", row);
        for (int i = 0; i < COLUMNS; i++)
            g_string_append_printf(text, "|%s", cells[order[i]]);
        g_string_append_c(text, '\n');
    }
}

static void no_row_is_misread_without_a_word(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    int certain = 0, refused = 0, rounds = 500;
    for (int round = 0; round < rounds; round++) {
        g_autoptr(GString) text = g_string_new(""), jobs = g_string_new("");
        make_table(random, round % 4, round % 4 + 1, text, jobs);
        g_autoptr(GError) error = NULL;
        g_autofree char *read = describe_text(text->str, NULL, &error);
        bool is_certain = read && !g_str_has_suffix(read, "?");
        if (is_certain)
            g_assert_cmpstr(read, ==, jobs->str);
        certain += is_certain;
        refused += !read;
    }
    /* Most of these tables have several stray separators in one row. */
    g_assert_cmpint(certain, >, rounds / 2);
    g_assert_cmpint(refused, <, rounds / 50);
}

static void no_cut_row_is_lost_without_a_word(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) text = g_string_new(""), jobs = g_string_new("");
        make_table(random, 3, 3, text, jobs);
        size_t start = (size_t)(strstr(text->str, "\n2|") + 1 - text->str);
        const char *row = text->str + start;
        /* What is left has its id or its submit time, and lacks a separator. */
        size_t length = strcspn(row, "\n"),
               last = (size_t)(g_strrstr_len(row, (gssize)length, "|") - row);
        const char *date = strstr(row, "|2025"), *seconds = strstr(row, "|17419");
        size_t submit = (size_t)((date && date < row + length ? date : seconds) - row);
        size_t cut = (size_t)g_rand_int_range(random, 2, (int)(round % 2 ? last + 1 : submit + 3));
        g_string_erase(text, (gssize)(start + (round % 2 ? cut : 0)),
                       (gssize)(round % 2 ? length - cut : cut));
        g_autoptr(GError) error = NULL;
        g_autofree char *read = describe_text(text->str, NULL, &error);
        assert_mentions(error ? error->message : read, "log:3: ");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_stray_separator_goes_where_it_fits);
    ADD_TEST(any_delimiter_will_do_with_or_without_a_header);
    ADD_TEST(a_script_may_have_blank_lines_and_pipes);
    ADD_TEST(what_was_cut_is_refused);
    ADD_TEST(steps_with_a_cut_id_are_still_steps);
    ADD_TEST(usage_is_that_of_all_tasks);
    ADD_TEST(times_that_say_too_little_name_their_variable);
    ADD_TEST(dates_with_a_t_and_with_a_space_agree_across_summer_time);
    ADD_TEST(no_row_is_misread_without_a_word);
    ADD_TEST(no_cut_row_is_lost_without_a_word);
    return g_test_run();
}
