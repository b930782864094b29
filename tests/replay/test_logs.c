#include "check.h"
#include "core/published/predictors.h"
#include "core/published/yu.h"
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

static void changing_the_future_changes_no_earlier_start(void)
{
    static double before[JOBS], after[JOBS];
    const double now = 100 * JOBS * 2 / 3.0;
    for (const Predictor *const *each = predictors; *each; each++) {
        g_autoptr(JobLog) log = random_log();
        backfilling_replay(log, *each, &setup, before);
        for (size_t i = 0; i < JOBS; i++)
            job_at(log, i)->run = fmin(job_at(log, i)->run, job_at(log, i)->limit);
        change_future(log, before, now);
        backfilling_replay(log, *each, &setup, after);
        for (size_t i = 0; i < JOBS && !(*each)->is_oracle; i++)
            if (fmin(before[i], after[i]) <= now)
                g_assert_cmpfloat(before[i], ==, after[i]);
    }
}

static void no_replay_starts_a_job_early_or_overfills_the_machine(void)
{
    static double starts[JOBS];
    for (const Predictor *const *each = predictors; *each; each++) {
        g_autoptr(JobLog) log = random_log();
        backfilling_replay(log, *each, &setup, starts);
        for (size_t i = 0; i < JOBS; i++) {
            LoggedJob *job = job_at(log, i);
            g_assert_cmpfloat(starts[i], >=, job->submit);
            job->start = starts[i];
            job->run = fmin(job->run, job->limit);
        }
        g_assert_cmpfloat(job_log_peak_cpus(log), ==, PROCESSORS);
    }
}

static void brim_learns_what_the_limits_do_not_say(void)
{
    static double starts[JOBS];
    g_autoptr(JobLog) log = random_log();
    g_assert_cmpfloat(backfilling_replay(log, &predictor_brim, &setup, starts).slowdown, <,
                      backfilling_replay(log, &predictor_request, &setup, starts).slowdown);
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
    ADD_TEST(no_replay_starts_a_job_early_or_overfills_the_machine);
    ADD_TEST(brim_learns_what_the_limits_do_not_say);
    ADD_TEST(a_job_is_too_wide_by_the_whole_processors_that_it_takes);
    return g_test_run();
}
