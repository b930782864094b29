#include "check.h"
#include "core/published/predictors.h"
#include "core/published/yu.h"
#include "core/runtime/head_start.h"
#include "drivers/learn/timeline.h"
#include "drivers/replay/backfilling.h"
#include "drivers/replay/workload.h"

#define JOBS 1500
#define PROCESSORS 32

static const PredictorSetup setup = {PROCESSORS, STRATEGIES_ALL};

static JobLog *random_log(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    JobLog *log = job_log_new();
    const char *const *names = WORDS("a1", "a2", "b", "c-7", "d");
    for (int i = 0; i < JOBS; i++) {
        int kind = g_rand_int_range(random, 0, 5);
        LoggedJob job = logged_blank();
        job.user = names[kind / 2];
        job.name = names[kind];
        job.submit = 100 * i;
        job.start = job.submit + g_rand_int_range(random, 0, 500);
        job.run = round(30 * pow(2, kind + g_rand_double_range(random, -2, 2)));
        job.limit = 300 * (kind + 1);
        job.cpus = g_rand_int_range(random, 1, PROCESSORS * 2 / 3);
        job_log_add(log, &job);
    }
    return log;
}

static LoggedJob *job_at(const JobLog *log, size_t i)
{
    return &g_array_index(log->jobs, LoggedJob, i);
}

/* Lengthens every job that has not ended by now, and changes all else that is still to come. */
static void change_future(JobLog *log, const double *starts, double now)
{
    for (size_t i = 0; i < JOBS; i++) {
        LoggedJob *job = job_at(log, i);
        if ((starts ? starts[i] : job->start) + job->run > now) {
            job->run = 3 * job->run + 7;
            job->failed = true;
        }
        if (job->start > now)
            job->start += 1000;
        if (job->submit > now)
            job->cpus = 1;
    }
}

static void changing_the_future_changes_no_earlier_prediction(void)
{
    static Range before[JOBS], after[JOBS];
    const size_t seen = JOBS * 2 / 3;
    g_autoptr(JobLog) log = random_log(), changed = random_log();
    change_future(changed, NULL, job_at(log, seen - 1)->submit);
    for (const Predictor *const *each = predictors; *each; each++) {
        timeline_play(log, *each, &setup, before);
        timeline_play(changed, *each, &setup, after);
        size_t same = 0;
        while (same < JOBS && before[same].seconds == after[same].seconds &&
               before[same].low == after[same].low && before[same].high == after[same].high)
            same++;
        /* That the oracle fails shows that the test can. */
        g_assert_true((same >= seen) != (*each)->is_oracle);
        g_assert_true(same < JOBS || (*each)->is_request);
    }
}

static BackfillSetup setup_for(const Predictor *predictor, Advice advice)
{
    return (BackfillSetup){predictor, setup, advice, HEAD_START_BOUND, NULL};
}

static BackfillScore replay(const JobLog *log, const Predictor *predictor, Advice advice,
                            double *starts)
{
    BackfillSetup own = setup_for(predictor, advice);
    return backfilling_replay(log, &own, starts);
}

static bool sees_past(const Predictor *predictor, Advice advice, double now)
{
    static double before[JOBS], after[JOBS];
    g_autoptr(JobLog) log = random_log();
    /* With many narrow jobs, some that were backfilled run at any moment. */
    for (size_t i = 0; i < JOBS; i++) {
        job_at(log, i)->submit /= 4;
        job_at(log, i)->cpus = i % 10 ? ceil(job_at(log, i)->cpus / 10) : PROCESSORS - 8;
    }
    replay(log, predictor, advice, before);
    for (size_t i = 0; i < JOBS; i++)
        job_at(log, i)->run = fmin(job_at(log, i)->run, job_at(log, i)->limit);
    change_future(log, before, now);
    replay(log, predictor, advice, after);
    for (size_t i = 0; i < JOBS; i++)
        if (fmin(before[i], after[i]) <= now && before[i] != after[i])
            return true;
    return false;
}

static void changing_the_future_changes_no_earlier_start(void)
{
    for (const Predictor *const *each = predictors; *each; each++) {
        for (Advice advice = ADVICE_BOTH; advice < ADVICES; advice++) {
            bool sees = false;
            for (int third = 1; third < 3; third++)
                sees |= sees_past(*each, advice, 25 * JOBS * third / 3.0);
            /* That the oracle fails shows that the test can. */
            g_assert_true(sees == (*each)->is_oracle);
        }
    }
}

static void changing_the_future_changes_no_earlier_forecast(void)
{
    static double starts[JOBS];
    const double now = 100 * 150;
    g_autoptr(JobLog) log = random_log();
    g_autoptr(GArray) before = g_array_new(false, false, sizeof(WaitForecast)),
                      after = g_array_new(false, false, sizeof(WaitForecast));
    BackfillSetup own = setup_for(&predictor_brim, ADVICE_HEAD_START);
    for (size_t i = 0; i < JOBS; i++)
        job_at(log, i)->run = fmin(job_at(log, i)->run, job_at(log, i)->limit);
    g_autoptr(JobLog) changed = random_log();
    g_array_set_size(log->jobs, 200);
    own.forecasts = before;
    backfilling_replay(log, &own, starts);
    for (size_t i = 0; i < 200; i++)
        *job_at(changed, i) = *job_at(log, i);
    change_future(changed, starts, now);
    g_array_set_size(changed->jobs, 200);
    own.forecasts = after;
    backfilling_replay(changed, &own, starts);
    guint same = 0;
    while (same + 1 < before->len && g_array_index(before, WaitForecast, same).wait.middle ==
                                         g_array_index(after, WaitForecast, same).wait.middle)
        same++;
    g_assert_cmpuint(same, >, 50);
    g_assert_cmpuint(g_array_index(before, WaitForecast, same).job, >, 150);
}

static void no_replay_starts_a_job_early_or_overfills_the_machine(void)
{
    static double starts[JOBS];
    for (const Predictor *const *each = predictors; *each; each++) {
        for (Advice advice = ADVICE_BOTH; advice < ADVICES; advice++) {
            g_autoptr(JobLog) log = random_log();
            replay(log, *each, advice, starts);
            for (size_t i = 0; i < JOBS; i++) {
                LoggedJob *job = job_at(log, i);
                g_assert_cmpfloat(starts[i], >=, job->submit);
                job->start = starts[i];
                job->run = fmin(job->run, job->limit);
            }
            g_assert_cmpfloat(job_log_peak_cpus(log), ==, PROCESSORS);
        }
    }
}

static void brim_learns_what_the_limits_do_not_say(void)
{
    static double starts[JOBS];
    g_autoptr(JobLog) log = random_log();
    for (size_t i = 0; i < JOBS; i++)
        job_at(log, i)->limit = 4000;
    g_assert_cmpfloat(replay(log, &predictor_brim, ADVICE_HEAD_START, starts).slowdown, <,
                      0.8 * replay(log, &predictor_request, ADVICE_HEAD_START, starts).slowdown);
}

static void no_job_is_passed_by_one_that_came_more_than_the_bound_later(void)
{
    static double starts[JOBS];
    g_autoptr(JobLog) log = random_log();
    /* At full width nothing is backfilled. */
    for (size_t i = 0; i < JOBS; i++)
        job_at(log, i)->cpus = PROCESSORS;
    BackfillSetup own = setup_for(&predictor_brim, ADVICE_HEAD_START);
    own.most_head_start = 5000;
    backfilling_replay(log, &own, starts);
    double most = 0;
    for (size_t i = 0; i < JOBS; i++)
        for (size_t j = i + 1; j < JOBS; j++)
            if (starts[j] < starts[i])
                most = fmax(most, job_at(log, j)->submit - job_at(log, i)->submit);
    g_assert_cmpfloat(most, >, 500);
    g_assert_cmpfloat(most, <=, own.most_head_start);
}

static void add_job(JobLog *log, const char *user, double submit, double run, double limit)
{
    LoggedJob job = logged_blank();
    job.user = job.name = user;
    job.submit = submit;
    job.run = run;
    job.limit = limit;
    job.cpus = PROCESSORS;
    job_log_add(log, &job);
}

static void a_stream_of_short_jobs_keeps_no_job_waiting_for_the_whole_bound(void)
{
    static double starts[JOBS];
    g_autoptr(JobLog) log = job_log_new();
    for (int i = 0; i < 200; i++) {
        add_job(log, "ann", 600 * i, 601, 601);
        if (!i)
            add_job(log, "bob", 1, 9000, 9000);
    }
    replay(log, &predictor_request, ADVICE_HEAD_START, starts);
    assert_between(starts[1], 3 * 3600, 5 * 3600);
}

static void a_short_history_and_then_a_long_job_loses_the_head_start(void)
{
    const double hour = 3600, runs[] = {20, 10 * hour};
    for (size_t cheats = 0; cheats < 2; cheats++) {
        double starts[25];
        g_autoptr(JobLog) log = job_log_new();
        for (int i = 0; i < 20; i++)
            add_job(log, "eve", 100 * i, 20, 12 * hour);
        add_job(log, "ann", 3000, hour, 12 * hour);
        add_job(log, "bob", 3001, 10 * hour, 12 * hour);
        add_job(log, "eve", 3002, runs[cheats], 12 * hour);
        add_job(log, "eve", 3003, runs[cheats], 12 * hour);
        replay(log, &predictor_brim, ADVICE_HEAD_START, starts);
        g_assert_cmpfloat(starts[22], <, starts[21]);
        g_assert_true((starts[23] > starts[21]) == cheats);
    }
}

static void a_job_is_too_wide_by_the_whole_processors_that_it_takes(void)
{
    g_autofree char *path = scratch_file("log.csv", "job,submit,run,cpus\n1,0,10,2\n2,0,10,2.2\n");
    g_auto(Reading) reading = {0};
    g_auto(Workload) workload;
    g_autoptr(GError) error = NULL;
    g_assert_true(workload_read(&workload, (char *[]){path, NULL}, 2.5, &reading, &error));
    g_assert_cmpuint(workload.log->jobs->len, ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(changing_the_future_changes_no_earlier_prediction);
    ADD_TEST(changing_the_future_changes_no_earlier_start);
    ADD_TEST(changing_the_future_changes_no_earlier_forecast);
    ADD_TEST(no_job_is_passed_by_one_that_came_more_than_the_bound_later);
    ADD_TEST(a_stream_of_short_jobs_keeps_no_job_waiting_for_the_whole_bound);
    ADD_TEST(a_short_history_and_then_a_long_job_loses_the_head_start);
    ADD_TEST(no_replay_starts_a_job_early_or_overfills_the_machine);
    ADD_TEST(brim_learns_what_the_limits_do_not_say);
    ADD_TEST(a_job_is_too_wide_by_the_whole_processors_that_it_takes);
    return g_test_run();
}
