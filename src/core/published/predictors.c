#include "core/published/predictors.h"

#include <math.h>

#include "base/hash.h"
#include "core/published/yu.h"

/* Seconds, for the first jobs of a log without limits. A judgement: any value would do, since it
 * is used only until one job has ended. */
#define FIRST_GUESS 600.0

typedef struct {
    int64_t key;
    RunSeries series;
} KeyedSeries;

typedef struct {
    PredictorSetup setup;
    GHashTable *kinds; /* KeyedSeries, by user and name */
    GHashTable *users;
    NodeHistory machine;
    double cpus_in_use;
    double most_cpus_in_use;
} Baseline;

static void *create(const PredictorSetup *setup)
{
    Baseline *baseline = g_new(Baseline, 1);
    *baseline =
        (Baseline){*setup, g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
                   .users = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)};
    return baseline;
}

static void destroy(void *state)
{
    Baseline *baseline = state;
    g_hash_table_unref(baseline->kinds);
    g_hash_table_unref(baseline->users);
    g_free(baseline);
}

static RunSeries *series_of(GHashTable *table, int64_t key)
{
    KeyedSeries *entry = g_hash_table_lookup(table, &key);
    if (!entry) {
        entry = g_new0(KeyedSeries, 1);
        entry->key = key;
        g_hash_table_insert(table, &entry->key, entry);
    }
    return &entry->series;
}

static RunSeries *kind_of(const Baseline *baseline, const JobRequest *request)
{
    return series_of(baseline->kinds, hash_key(hash_number((uint64_t)request->user,
                                                           (uint64_t)request->key[MATCH_EXACT])));
}

static void start(void *state, void *handle G_GNUC_UNUSED, const JobRequest *request)
{
    Baseline *baseline = state;
    baseline->cpus_in_use += request->cpus;
    baseline->most_cpus_in_use = fmax(baseline->most_cpus_in_use, baseline->cpus_in_use);
}

static void learn(void *state, void *handle G_GNUC_UNUSED, const FinishedJob *ended)
{
    Baseline *baseline = state;
    baseline->cpus_in_use -= ended->request.cpus;
    run_series_add(kind_of(baseline, &ended->request), ended->seconds);
    run_series_add(series_of(baseline->users, ended->request.user), ended->seconds);
    node_history_end(&baseline->machine, ended->seconds);
}

/* With no answer of its own, a predictor falls back on the limit, then on the machine's mean. */
static Prediction with_fallback(const Baseline *baseline, const JobRequest *request, double seconds)
{
    const NodeHistory *machine = &baseline->machine;
    if (isnan(seconds))
        seconds = request->limit;
    if (isnan(seconds))
        seconds = machine->ended > 0 ? machine->seconds / machine->ended : FIRST_GUESS;
    return (Prediction){{seconds, seconds, seconds}, NULL, NULL};
}

static Prediction by_request(void *state, const JobRequest *request)
{
    return with_fallback(state, request, NAN);
}

/* The predictor of EASY++ (Tsafrir, Etsion and Feitelson, 2007). */
static Prediction by_last_two(void *state, const JobRequest *request)
{
    const RunSeries *series = series_of(((Baseline *)state)->users, request->user);
    double mean = (series->newest[0] + series->newest[series->count > 1]) / 2;
    return with_fallback(state, request, series->count ? fmin(mean, request->limit) : NAN);
}

static Prediction by_last(void *state, const JobRequest *request)
{
    return with_fallback(state, request, strategy_predict(STRATEGY_LAST, kind_of(state, request)));
}

static Prediction by_median(void *state, const JobRequest *request)
{
    return with_fallback(state, request,
                         strategy_predict(STRATEGY_MEDIAN, kind_of(state, request)));
}

static Prediction by_mean(void *state, const JobRequest *request)
{
    return with_fallback(state, request, strategy_predict(STRATEGY_MEAN, kind_of(state, request)));
}

static Prediction by_weighted(void *state, const JobRequest *request)
{
    return with_fallback(state, request,
                         strategy_predict(STRATEGY_WEIGHTED, kind_of(state, request)));
}

static Prediction by_cps(void *state, const JobRequest *request)
{
    Baseline *baseline = state;
    const PredictorSetup *setup = &baseline->setup;
    node_history_arrive(&baseline->machine, request->submit, request->cpus);
    QueueingNode node =
        node_history_rates(&baseline->machine, isnan(setup->processors) ? baseline->most_cpus_in_use
                                                                        : setup->processors);
    CpsResult cps =
        cps_predict(kind_of(baseline, request), request->is_local, setup->strategies, &node, 1);
    return with_fallback(baseline, request, cps.best < STRATEGIES ? cps.of[cps.best].seconds : NAN);
}

#define BY(function)                                                                               \
    .create = create, .destroy = destroy, .predict = (function), .start = start, .learn = learn

const Predictor predictor_request = {"request", "the user's limit", BY(by_request),
                                     .is_request = true};
static const Predictor predictor_last = {"last", "the last run of the same user and name",
                                         BY(by_last)};
const Predictor predictor_last2 = {"last2", "the mean of the user's last two jobs",
                                   BY(by_last_two)};
static const Predictor predictor_median = {
    "median", "the median of the last 5 runs of the same user and name", BY(by_median)};
static const Predictor predictor_mean = {"mean", "the mean of all runs of the same user and name",
                                         BY(by_mean)};
static const Predictor predictor_weighted = {
    "weighted", "a mean of the last 5 runs that favours the newest", BY(by_weighted)};
const Predictor predictor_cps = {"cps", "the most assured of last, median, mean and weighted",
                                 BY(by_cps)};
static const Predictor predictor_oracle = {"oracle", "the true time", BY(by_request),
                                           .is_oracle = true};

const Predictor *const predictors[] = {
    &predictor_request,  &predictor_last, &predictor_last2, &predictor_median, &predictor_mean,
    &predictor_weighted, &predictor_cps,  &predictor_brim,  &predictor_oracle, NULL,
};
