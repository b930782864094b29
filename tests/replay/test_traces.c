#include "base/collector.h"
#include "check.h"
#include "drivers/replay/admitting.h"
#include "drivers/replay/forecasting.h"
#include "drivers/replay/peaks.h"
#include "drivers/replay/policies.h"

#define STEP 300.0

/* Tasks that idle and burst. The rows after changed_step are another trace's. */
static Trace *made_up(size_t tasks, size_t changed_step)
{
    g_autoptr(Collector) collector = collector_new();
    collector_series(collector, TRACE_MEMORY);
    for (size_t task = 0; task < tasks; task++) {
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)(SEED + task));
        g_autofree char *id = g_strdup_printf("t%zu", task),
                        *name = g_strdup_printf("n%zu", task % 7);
        UsageSample sample = {id, name, task % 2 ? "m1" : "m2", .weight = 1,
                              .request = 1 + (double)(task % 7 % 3)};
        double level = (double)(task % 7 + 1) / 20;
        for (size_t step = task / 2; step == task / 2 || g_rand_double(random) > 0.06; step++) {
            bool differs = step > changed_step;
            if (differs && g_rand_int(random) % 9 == 0 && step > task / 2)
                continue;
            sample.time = STEP * (double)step;
            sample.cpu =
                sample.request *
                (g_rand_double(random) < 0.02 ? 1 : level * g_rand_double_range(random, 0.8, 1.2));
            sample.series[0] = sample.cpu *= differs ? 0.5 : 1;
            collector_add(collector, &sample);
        }
    }
    return collector_finish(collector, STEP);
}

static Trace *listed(const double (*rows)[4], size_t count)
{
    g_autoptr(Collector) collector = collector_new();
    for (size_t i = 0; i < count; i++) {
        g_autofree char *id = g_strdup_printf("%g", rows[i][0]);
        collector_add(collector,
                      &(UsageSample){id, .time = STEP * rows[i][1], 1, rows[i][2], rows[i][3]});
    }
    return collector_finish(collector, STEP);
}

typedef float Means[FORECAST_HORIZONS];

static Means *forecasts(const Trace *trace, const Method *method)
{
    SeriesSet series = playback_series(trace, trace, trace);
    g_autoptr(UsageLearner) learner =
        usage_learner_new(&(UsageLearnerSetup){method, series.count, 1, false});
    Means *means = g_new0(Means, trace->row_count);
    forecasting_score(trace, &series, learner, means);
    return means;
}

static void the_future_changes_no_forecast(void)
{
    const size_t now = 110;
    g_autoptr(Trace) trace = made_up(240, SIZE_MAX), other = made_up(260, now);
    for (const Method *method = methods; !method->is_variant; method++) {
        g_autofree Means *means = forecasts(trace, method), *others = forecasts(other, method);
        size_t differing = 0;
        for (size_t task = 0; task < trace->task_count; task++) {
            const TraceTask *one = &trace->tasks[task], *two = &other->tasks[task];
            for (size_t i = 0; i < MIN(one->rows, two->rows); i++) {
                if (trace->time[one->first + i] <= STEP * (double)now)
                    g_assert_cmpmem(means[one->first + i], sizeof(Means), others[two->first + i],
                                    sizeof(Means));
                else
                    differing += means[one->first + i][0] != others[two->first + i][0];
            }
        }
        g_assert_cmpuint(differing, >, 100);
    }
}

static AdmitScore replay_with(const Trace *trace, const Policy *policy, double cores,
                              size_t *starts, GArray *pauses)
{
    SeriesSet series = playback_series(trace, trace, trace);
    g_autoptr(UsageLearner) learner =
        policy->method ? usage_learner_new(&(UsageLearnerSetup){method_named(policy->method, NULL),
                                                                series.count, 1, true})
                       : NULL;
    return admitting_replay(
        trace, &series, policy,
        &(PolicySetup){cores, 0.01, peak_default_rules(STEP), learner, 1, pauses != NULL}, starts,
        pauses);
}

static AdmitScore replay(const Trace *trace, const Policy *policy, double cores, size_t *starts)
{
    return replay_with(trace, policy, cores, starts, NULL);
}

/* Keeps the requests, and the rows that tasks can have run before step now. After those a task
 * ends at once or runs on, at its whole request. Its arrival moves too, which no policy may know.
 */
static Trace *with_other_future(const Trace *trace, const size_t *starts, size_t now)
{
    g_autoptr(Collector) collector = collector_new();
    collector_series(collector, TRACE_MEMORY);
    for (size_t i = 0; i < trace->task_count; i++) {
        const TraceTask *task = &trace->tasks[i];
        g_autofree char *name = g_strdup_printf("n%zu", i % 7);
        UsageSample sample = {task->id, name, .weight = 1, .request = trace->request[task->first]};
        size_t past = now - MIN(starts[i], now),
               rows = task->rows <= past ? task->rows : past + (i % 2 ? 1 : 30);
        for (size_t row = 0; row < rows; row++) {
            sample.time = STEP * (double)row;
            sample.series[0] = sample.cpu =
                row < past ? trace->cpu[task->first + row] : sample.request;
            collector_add(collector, &sample);
        }
    }
    return collector_finish(collector, STEP);
}

static void the_future_changes_no_admission(void)
{
    enum {
        TASKS = 220
    };
    g_autoptr(Trace) trace = made_up(TASKS, SIZE_MAX);
    for (const Policy *const *policy = policies; *policy; policy++) {
        size_t starts[TASKS], others[TASKS];
        replay(trace, *policy, 16, starts);
        for (size_t cut = 90; cut < TASKS - 30; cut += 40) {
            size_t now = starts[cut];
            g_autoptr(Trace) other = with_other_future(trace, starts, now);
            replay(other, *policy, 16, others);
            for (size_t task = 0; task < TASKS; task++)
                g_assert_cmpuint(MIN(starts[task], now + 1), ==, MIN(others[task], now + 1));
            g_assert_cmpuint(starts[TASKS - 1], !=, others[TASKS - 1]);
        }
    }
}

static GArray *peaks(const Trace *trace, const PeakPredictor *predictor, size_t horizon,
                     PeakScore *score)
{
    GArray *decisions = g_array_new(false, false, sizeof(PeakDecision));
    *score = (PeakScore){predictor, .risk = 0.1};
    peaks_score(trace, &(PeakRules){0.9, 50, 2, 4, 2}, horizon, score, 1, decisions);
    return decisions;
}

static void the_future_changes_no_peak_but_the_oracles(void)
{
    const size_t now = 200;
    g_autoptr(Trace) trace = made_up(600, SIZE_MAX), other = made_up(500, now);
    for (const PeakPredictor *predictor = peak_predictors; predictor->name; predictor++) {
        g_autoptr(GArray) ones = peaks(trace, predictor, 3, &(PeakScore){0}),
                          twos = peaks(other, predictor, 3, &(PeakScore){0});
        const PeakDecision *one = (const PeakDecision *)ones->data,
                           *two = (const PeakDecision *)twos->data;
        bool differs = false;
        for (; one->time <= STEP * (double)now; one++, two++)
            differs |= one->peak != two->peak;
        g_assert_true(differs == g_str_equal(predictor->name, "oracle"));
    }
}

static void published_peaks_are_as_worked_by_hand(void)
{
    const double rows[][4] = {{1, 0, 1, 10}, {1, 1, 3, 10}, {1, 2, 2, 10}, {1, 3, 7, 10},
                              {1, 4, 0, 10}, {2, 2, 1, 4},  {2, 3, 1, 4},  {3, 3, 9, 9}};
    g_autoptr(Trace) trace = listed(rows, G_N_ELEMENTS(rows));
    /* At step 2, where task 2 is still warming up and task 3 has not come. */
    const double expected[] = {8, 0.9 * 14, 4 + 2, 4 + 2 + 2 * sqrt(2.0 / 3),
                               4 + 2 + 2 * sqrt(2.0 / 3)};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        PeakScore score;
        g_autoptr(GArray) decisions = peaks(trace, &peak_predictors[i], 2, &score);
        g_assert_cmpfloat_with_epsilon(g_array_index(decisions, PeakDecision, 2).peak, expected[i],
                                       1e-6);
        g_assert_cmpfloat(score.points, ==, 1);
        g_assert_cmpfloat_with_epsilon(score.savings, 1 - expected[i] / 14, 1e-6);
        g_assert_cmpfloat_with_epsilon(score.severity, fmax(0, 1 - expected[i] / 8), 1e-6);
    }
}

/* brim's prediction for the only machine, at a step. */
static double brims_peak(const double (*rows)[4], size_t count, size_t step)
{
    const PeakPredictor *brim = peak_predictors;
    while (!brim->takes_risk)
        brim++;
    g_autoptr(Trace) trace = listed(rows, count);
    g_autoptr(GArray) decisions = peaks(trace, brim, 2, &(PeakScore){0});
    return g_array_index(decisions, PeakDecision, step).peak;
}

static void requests_cap_the_peak_only_until_some_task_passes_its_own(void)
{
    double rows[][4] = {{1, 0, 4, 4}, {2, 1, 4, 4}, {2, 2, 4, 4}, {2, 3, 4, 4}};
    g_assert_cmpfloat(brims_peak((const double(*)[4])rows, 4, 3), ==, 4);
    rows[0][2] = 5;
    g_assert_cmpfloat(brims_peak((const double(*)[4])rows, 4, 3), >, 4.01);
}

static void a_newer_task_adds_to_the_peaks_from_before_it_came(void)
{
    const double rows[][4] = {{1, 0, 6, 8}, {1, 1, 1, 8}, {1, 2, 1, 8}, {2, 1, 3, 4}, {2, 2, 3, 4}};
    assert_between(brims_peak(rows, G_N_ELEMENTS(rows), 2), 6 + 3, 8 + 4);
}

static void a_crowded_host_shares_by_request(void)
{
    const double rows[][4] = {{1, 0, 1, 4}, {2, 0, 6, 1}, {3, 0, 6, 3}};
    g_autoptr(Trace) trace = listed(rows, 3);
    g_auto(SimulatedHost) host = host_new(trace, &(SeriesSet){0}, 5);
    for (size_t i = 0; i < 3; i++)
        g_ptr_array_add(host.tasks, simulated_task_new(trace, &trace->tasks[i]));
    g_assert_cmpfloat(host_run_step(&host), ==, 13);
    host_drop_ended(&host);
    PolicyTasks left = host_tasks(&host);
    g_assert_cmpuint(left.count, ==, 2);
    g_assert_cmpfloat(left.at[0]->served, ==, 1);
    g_assert_cmpfloat(((const SimulatedTask *)left.at[1])->progress, ==, 0.5);
}

static void untrained_brim_beats_the_requests_and_keeps_its_risk(void)
{
    g_autoptr(Trace) trace = made_up(3000, SIZE_MAX);
    AdmitScore own = replay(trace, &policy_brim, 16, NULL),
               plain = replay(trace, &policy_request, 16, NULL);
    g_assert_cmpfloat(own.overload, <=, 0.01);
    g_assert_cmpfloat(own.utilization, >, 2 * plain.utilization);
}

/* Tasks that all idle at first. Every second array of them then turns busy. */
static Trace *with_preludes(size_t prelude)
{
    g_autoptr(Collector) collector = collector_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (size_t task = 0; task < 200; task++) {
        g_autofree char *id = g_strdup_printf("t%zu", task);
        bool turns_busy = task / 10 % 2;
        size_t steps = prelude * 3 + (size_t)g_rand_int_range(random, 0, (int)prelude);
        for (size_t step = 0; step < steps; step++) {
            double cores = turns_busy && step >= prelude ? 3.8 : 0.1;
            collector_add(collector,
                          &(UsageSample){id, .time = STEP * (double)step, 1,
                                         cores + g_rand_double_range(random, 0, 0.1), 4});
        }
    }
    return collector_finish(collector, STEP);
}

static void brim_keeps_its_risk_however_long_tasks_idle_before_they_work(void)
{
    for (size_t prelude = 4; prelude <= 64; prelude *= 4) {
        g_autoptr(Trace) trace = with_preludes(prelude);
        AdmitScore own = replay(trace, &policy_brim, 32, NULL),
                   plain = replay(trace, &policy_request, 32, NULL);
        g_assert_cmpfloat(own.overload, <=, 0.01);
        g_assert_cmpfloat(own.utilization, >, 1.1 * plain.utilization);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_future_changes_no_forecast);
    ADD_TEST(the_future_changes_no_admission);
    ADD_TEST(the_future_changes_no_peak_but_the_oracles);
    ADD_TEST(published_peaks_are_as_worked_by_hand);
    ADD_TEST(requests_cap_the_peak_only_until_some_task_passes_its_own);
    ADD_TEST(a_newer_task_adds_to_the_peaks_from_before_it_came);
    ADD_TEST(a_crowded_host_shares_by_request);
    ADD_TEST(untrained_brim_beats_the_requests_and_keeps_its_risk);
    ADD_TEST(brim_keeps_its_risk_however_long_tasks_idle_before_they_work);
    return g_test_run();
}
