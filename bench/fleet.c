/* Forecasts every task of a large cluster and finds each node's risk, beside Verin's sampler on the
 * same forecasts. The model is trained on made-up tasks that idle, wobble and burst. */

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>

#include "core/cpu/usage_training.h"
#include "core/risk/risk_controller.h"
#include "core/sched/demand_sum.h"
#include "plain_sampler.h"

#define NODES 10000
#define TASKS 20
#define CORES 32
#define NAMES 500
#define TRAINING_TASKS 4000
#define SAMPLED_NODES 10
#define ROUNDS 5

static double request_of(int64_t name)
{
    return (double)(1 << name % 4);
}

static double next_use(GRand *random, int64_t name, double before)
{
    double request = request_of(name), usual = request * pow((double)name / NAMES, 3);
    if (g_rand_double(random) < (before >= request ? 0.7 : 0.02))
        return request;
    return fmin(request, usual * g_rand_double_range(random, 0.7, 1.3));
}

static UsageLearner *train(GRand *random)
{
    UsageLearner *learner =
        usage_learner_new(&(UsageLearnerSetup){method_named("brim", NULL), 0, 1, true});
    Forecaster forecaster = {.learner = learner};
    for (int task = 0; task < TRAINING_TASKS; task++) {
        int64_t name = g_rand_int_range(random, 1, NAMES);
        TaskUsage usage = {.window = {.name = name, .request = request_of(name)}};
        usage.examples = usage_learner_follow(learner, (uint64_t)task, &usage.window);
        for (double use = 0; g_rand_double(random) > 0.03;) {
            usage_learner_forecast(learner, usage.examples, &usage.window, NULL);
            use = next_use(random, name, use);
            forecaster_observe(&forecaster, &usage, use, NULL);
        }
        forecaster_end(&forecaster, &usage);
        g_free(usage.examples);
    }
    usage_learner_train(learner, NULL);
    return learner;
}

static UsageWindow *make_windows(GRand *random)
{
    UsageWindow *windows = g_new0(UsageWindow, (size_t)NODES * TASKS);
    for (UsageWindow *window = windows; window < windows + (size_t)NODES * TASKS; window++) {
        window->name = g_rand_int_range(random, 1, NAMES);
        for (int step = g_rand_int_range(random, 1, 30); step > 0; step--)
            usage_window_add(window, next_use(random, window->name, window->cpu.latest[0]),
                             request_of(window->name), NULL);
    }
    return windows;
}

static void forecast_node(const UsageModel *model, const UsageWindow *windows,
                          Mixture cores[TASKS][FORECAST_HORIZONS])
{
    for (size_t task = 0; task < TASKS; task++) {
        ModelForecast forecast = usage_model_forecast(model, &windows[task]);
        model_forecast_for_admission(&forecast, cores[task]);
    }
}

static double seconds_since(gint64 began)
{
    return (double)(g_get_monotonic_time() - began) / 1e6;
}

typedef struct {
    const UsageModel *model;
    const UsageWindow *windows;
    size_t first;
    size_t stride;
    double risk;
    GThread *thread;
} Share;

static void *sum_share(void *data)
{
    Share *share = data;
    const Limits limits = {.risk = 0.01};
    Threshold threshold = {CORES, CORES,
                           risk_controller_burst_headroom(&(RiskController){0}, limits.risk)};
    for (size_t node = share->first; node < NODES; node += share->stride) {
        Mixture cores[TASKS][FORECAST_HORIZONS];
        forecast_node(share->model, share->windows + node * TASKS, cores);
        Task tasks[TASKS];
        g_auto(DemandSum) sum = {0};
        for (size_t i = 0; i < TASKS; i++) {
            tasks[i] = task_new((int64_t)i, (int64_t)i, cores[i][0].quota, &limits);
            memcpy(tasks[i].forecast.cores, cores[i], sizeof cores[i]);
            task_set_forecast(&tasks[i], &tasks[i].forecast);
            demand_sum_add(&sum, &tasks[i]);
        }
        double worst = 0;
        for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
            worst = fmax(worst, demand_sum_above(&sum, NULL, horizon, threshold));
        share->risk += worst / NODES;
    }
    return NULL;
}

static void by_sums(const UsageModel *model, const UsageWindow *windows, size_t threads)
{
    g_autofree Share *shares = g_new(Share, threads);
    double seconds[ROUNDS], risk = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        gint64 began = g_get_monotonic_time();
        for (size_t i = 0; i < threads; i++) {
            shares[i] = (Share){model, windows, i, threads, 0, NULL};
            shares[i].thread = g_thread_new(NULL, sum_share, &shares[i]);
        }
        for (size_t i = 0; i < threads; i++) {
            g_thread_join(shares[i].thread);
            risk += shares[i].risk / ROUNDS;
        }
        seconds[round] = seconds_since(began);
    }
    printf("| brim | %zu | %d | %.2f | %.2f |\n", threads, NODES,
           gsl_stats_median(seconds, 1, ROUNDS), risk);
}

static void by_sampler(const UsageModel *model, const UsageWindow *windows)
{
    gsl_rng *draws = gsl_rng_alloc(gsl_rng_mt19937);
    double risk = 0;
    gint64 began = g_get_monotonic_time();
    for (size_t node = 0; node < SAMPLED_NODES; node++) {
        Mixture cores[TASKS][FORECAST_HORIZONS], tasks[TASKS];
        forecast_node(model, windows + node * TASKS, cores);
        double worst = 0;
        for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
            for (size_t task = 0; task < TASKS; task++)
                tasks[task] = cores[task][horizon];
            worst = fmax(worst, plain_sampler_probability(tasks, TASKS, CORES, 10000, draws));
        }
        risk += worst / SAMPLED_NODES;
    }
    printf("| sampler | 1 | %d | %.0f | %.2f |\n", SAMPLED_NODES,
           seconds_since(began) * NODES / SAMPLED_NODES, risk);
    gsl_rng_free(draws);
}

int main(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(UsageLearner) learner = train(random);
    g_autofree UsageWindow *windows = make_windows(random);
    puts("| Risk by | Threads | Nodes timed | Seconds for 10,000 | Their mean risk |");
    puts("|---|---|---|---|---|");
    by_sums(&learner->model, windows, 1);
    by_sums(&learner->model, windows, g_get_num_processors());
    by_sampler(&learner->model, windows);
    return 0;
}
