/* Forecasts every task of a large cluster and finds each node's risk, beside Verin's sampler on the
 * same forecasts. The model is trained on made-up tasks that idle, wobble and burst. */

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>

#include "core/cpu/usage_learner.h"
#include "core/risk/risk_controller.h"
#include "core/sched/tally.h"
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
    UsageLearner *usage_learner =
        usage_learner_new(&(UsageLearnerSetup){method_named("brim", NULL), 0, 1, true});
    for (int task = 0; task < TRAINING_TASKS; task++) {
        int64_t name = g_rand_int_range(random, 1, NAMES);
        g_autofree char *id = g_strdup_printf("%d", task);
        g_autofree Followed *followed =
            usage_learner_follow(usage_learner, id, name, request_of(name));
        usage_learner_forecast(usage_learner, followed, NULL);
        for (double use = 0; g_rand_double(random) > 0.03;) {
            use = next_use(random, name, use);
            usage_learner_observe(usage_learner, followed, use, request_of(name), NULL);
            usage_learner_forecast(usage_learner, followed, NULL);
        }
        usage_learner_end(usage_learner, followed);
    }
    usage_learner_train(usage_learner, NULL);
    return usage_learner;
}

static UsageWindow *make_tracks(GRand *random)
{
    UsageWindow *tracks = g_new0(UsageWindow, (size_t)NODES * TASKS);
    for (UsageWindow *track = tracks; track < tracks + (size_t)NODES * TASKS; track++) {
        track->name = g_rand_int_range(random, 1, NAMES);
        for (int step = g_rand_int_range(random, 1, 30); step > 0; step--)
            usage_window_add(track, next_use(random, track->name, track->cpu.latest[0]),
                             request_of(track->name), NULL);
    }
    return tracks;
}

static void forecast_node(const UsageModel *model, const UsageWindow *tracks,
                          Mixture cores[TASKS][FORECAST_HORIZONS])
{
    ModelForecast model_forecasts[TASKS];
    const UsageWindow *each[TASKS];
    for (size_t task = 0; task < TASKS; task++)
        each[task] = &tracks[task];
    usage_model_forecast(model, each, TASKS, model_forecasts);
    for (size_t task = 0; task < TASKS; task++)
        model_forecast_for_admission(&model_forecasts[task], cores[task]);
}

static double seconds_since(gint64 began)
{
    return (double)(g_get_monotonic_time() - began) / 1e6;
}

typedef struct {
    const UsageModel *model;
    const UsageWindow *tracks;
    size_t first;
    size_t stride;
    double risk;
    GThread *thread;
} Share;

static void *tally_share(void *data)
{
    Share *share = data;
    g_auto(Tally) tally = {0};
    for (size_t node = share->first; node < NODES; node += share->stride) {
        Mixture cores[TASKS][FORECAST_HORIZONS];
        forecast_node(share->model, share->tracks + node * TASKS, cores);
        tally_reset(&tally, CORES, risk_controller_burst_headroom(&(RiskController){0}, 0.01));
        for (size_t task = 1; task < TASKS; task++)
            tally_add(&tally, cores[task]);
        share->risk += tally_risk(&tally, cores[0], 1) / NODES;
    }
    return NULL;
}

static void by_tally(const UsageModel *model, const UsageWindow *tracks, size_t threads)
{
    g_autofree Share *shares = g_new(Share, threads);
    double seconds[ROUNDS], risk = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        gint64 began = g_get_monotonic_time();
        for (size_t i = 0; i < threads; i++) {
            shares[i] = (Share){model, tracks, i, threads, 0, NULL};
            shares[i].thread = g_thread_new(NULL, tally_share, &shares[i]);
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

static void by_sampler(const UsageModel *model, const UsageWindow *tracks)
{
    gsl_rng *draws = gsl_rng_alloc(gsl_rng_mt19937);
    double risk = 0;
    gint64 began = g_get_monotonic_time();
    for (size_t node = 0; node < SAMPLED_NODES; node++) {
        Mixture cores[TASKS][FORECAST_HORIZONS], tasks[TASKS];
        forecast_node(model, tracks + node * TASKS, cores);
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
    g_autoptr(UsageLearner) usage_learner = train(random);
    g_autofree UsageWindow *tracks = make_tracks(random);
    puts("| Risk by | Threads | Nodes timed | Seconds for 10,000 | Their mean risk |");
    puts("|---|---|---|---|---|");
    by_tally(usage_learner_model(usage_learner), tracks, 1);
    by_tally(usage_learner_model(usage_learner), tracks, g_get_num_processors());
    by_sampler(usage_learner_model(usage_learner), tracks);
    return 0;
}
