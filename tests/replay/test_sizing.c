#include "base/order.h"
#include "check.h"
#include "drivers/learn/advice.h"
#include "drivers/replay/sizing.h"

#define JOBS 3000
#define GIB 0x1p30

static double normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

/* Kinds that are steady, wide, growing with their input, and now and then far larger. */
static JobLog *random_log(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    JobLog *log = job_log_new();
    for (int i = 0; i < JOBS; i++) {
        int kind = g_rand_int_range(random, 0, 4);
        LoggedJob job = logged_blank();
        job.name = WORDS("steady", "wide", "growing", "spiky")[kind];
        job.submit = 1000 * floor(i / 5.0);
        job.start = job.submit + g_rand_int_range(random, 0, 500);
        job.run = round(600 * exp(kind + 0.4 * normal(random)));
        job.limit = 1e6;
        job.input_bytes = 1e9 * exp(0.5 * normal(random));
        const double sizes[] = {1, exp(0.5 * normal(random)), job.input_bytes / 1e9,
                                g_rand_double(random) < 0.08 ? 6 : 1};
        job.memory = GIB * sizes[kind] * exp(0.1 * normal(random));
        job.memory_request = 32 * GIB;
        job_log_add(log, &job);
    }
    return log;
}

static LoggedJob *job_at(const JobLog *log, size_t i)
{
    return &g_array_index(log->jobs, LoggedJob, i);
}

static const SizingRule *rule_named(const char *name)
{
    const SizingRule *rule = sizing_rules;
    while (!g_str_equal(rule->name, name))
        rule++;
    return rule;
}

static void changing_the_future_changes_no_earlier_advice(void)
{
    static double before[JOBS], after[JOBS];
    /* It ends within a burst, whose later jobs are in the future too. */
    const size_t seen = JOBS / 3 + 2;
    g_autoptr(JobLog) log = random_log(), changed = random_log();
    g_array_set_size(log->jobs, JOBS / 2);
    g_array_set_size(changed->jobs, JOBS / 2 - 7);
    for (size_t i = 0; i < changed->jobs->len; i++) {
        LoggedJob *job = job_at(changed, i);
        if (logged_end(job) <= job_at(log, seen - 1)->submit)
            continue;
        job->run = 3 * job->run + 7;
        job->memory *= 40;
        job->is_out_of_memory = i % 3 == 0;
        job->is_timed_out = i % 3 == 1;
        job->name = i >= seen && i % 2 ? "steady" : job->name;
    }
    for (Sized sized = SIZED_MEMORY; sized <= SIZED_LIMIT; sized++) {
        for (const SizingRule *rule = rule_named("max"); rule->name; rule++) {
            sizing_play(log, sized, rule, 0.01, before);
            sizing_play(changed, sized, rule, 0.01, after);
            size_t same = 0;
            while (same < JOBS / 2 && before[same] == after[same])
                same++;
            assert_between(same, seen, seen + 100);
        }
    }
}

static void what_is_scored_is_what_is_advised(void)
{
    static double memory[JOBS], limits[JOBS];
    g_autoptr(JobLog) log = random_log();
    g_array_set_size(log->jobs, 500);
    LoggedJob *last = job_at(log, 499), next = *last;
    next.submit = next.start = 1e7;
    *last = next;
    sizing_play(log, SIZED_MEMORY, rule_named("brim"), 0.01, memory);
    sizing_play(log, SIZED_LIMIT, rule_named("brim"), 0.01, limits);
    g_array_set_size(log->jobs, 499);
    g_autoptr(Recommender) recommender = recommender_new(log, 0.01);
    Advice advice = recommender_advise(recommender, &next, 1);
    g_assert_cmpfloat(advice.memory.value, ==, memory[499]);
    g_assert_cmpfloat(advice.limit.value, ==, limits[499]);
}

static void brim_keeps_each_risk_and_saves_more_with_more(void)
{
    static double given[JOBS];
    const double risks[] = {0.002, 0.01, 0.05};
    g_autoptr(JobLog) log = random_log();
    for (Sized sized = SIZED_MEMORY; sized <= SIZED_LIMIT; sized++) {
        double saving = 0.5;
        for (size_t i = 0; i < G_N_ELEMENTS(risks); i++) {
            sizing_play(log, sized, rule_named("brim"), risks[i], given);
            SizingScore score = sizing_score(log, sized, given, risks[i]);
            g_assert_cmpfloat(score.failures, <=, risks[i]);
            g_assert_cmpfloat(score.saving, >, saving);
            saving = score.saving;
        }
    }
}

static void the_rules_of_thumb_follow_their_definitions(void)
{
    static double by_max[JOBS], by_percentile[JOBS], by_line[JOBS], peaks[JOBS];
    g_autoptr(JobLog) log = random_log();
    g_array_set_size(log->jobs, 200);
    for (size_t i = 0; i < 200; i++) {
        LoggedJob *job = job_at(log, i);
        job->name = "one";
        job->submit = job->start = 1e6 * (double)i;
        job->input_bytes = (job->memory - 1000) / 3;
    }
    sizing_play(log, SIZED_MEMORY, rule_named("max"), NAN, by_max);
    sizing_play(log, SIZED_MEMORY, rule_named("percentile"), NAN, by_percentile);
    sizing_play(log, SIZED_MEMORY, rule_named("regression"), NAN, by_line);
    g_assert_true(by_max[0] == 32 * GIB && by_percentile[0] == 32 * GIB && by_line[0] == 32 * GIB);
    peaks[0] = job_at(log, 0)->memory;
    for (size_t i = 2; i < 200; i++) {
        peaks[i - 1] = job_at(log, i - 1)->memory;
        qsort(peaks, i, sizeof *peaks, compare_doubles);
        double place = 0.95 * (double)(i - 1), *below = &peaks[(size_t)place];
        g_assert_cmpfloat(by_max[i], ==, 1.15 * peaks[i - 1]);
        g_assert_cmpfloat_with_epsilon(by_percentile[i],
                                       *below + fmod(place, 1) * (below[1] - *below), 1);
        g_assert_cmpfloat_with_epsilon(by_line[i], job_at(log, i)->memory, 1000);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(changing_the_future_changes_no_earlier_advice);
    ADD_TEST(what_is_scored_is_what_is_advised);
    ADD_TEST(brim_keeps_each_risk_and_saves_more_with_more);
    ADD_TEST(the_rules_of_thumb_follow_their_definitions);
    return g_test_run();
}
