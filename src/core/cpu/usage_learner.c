#include "core/cpu/usage_learner.h"

#include "base/hash.h"
#include "core/cpu/fit.h"
#include "core/cpu/ridge.h"

#define MOST_EXAMPLES 500000
#define GROWTH 4
/* One example in so many waits for the far horizon too. */
#define FAR_PERIOD 4
#define OPEN_EXAMPLES (FORECAST_HORIZONS + MODEL_FORECAST_FAR_STEPS / FAR_PERIOD)
/* An adapting network takes a batch for every so many new examples, and more while it is young. */
#define EXAMPLES_A_BATCH 256
#define YOUTH 100000.0
/* A target further out would only unsettle the training. */
#define MOST_QUOTAS 16

/* A forecast whose outcome is not all known yet. */
typedef struct {
    bool is_open;
    double quota;
    size_t age;
    float row[MODEL_FORECAST_HORIZONS + NET_MOST_INPUTS];
} Example;

struct Followed {
    UsageWindow track;
    uint64_t id;
    Example open_examples[OPEN_EXAMPLES]; /* the near ones and then the far, each by age */
};

struct UsageLearner {
    UsageLearnerSetup setup;
    Examples pools[SPLITS];
    size_t examples;
    size_t learned; /* of those */
    bool is_ready;
    bool is_trained; /* by request, rather than by keeping up */
    Trainer *adapter;
    Ridge ridge;
    UsageModel model;
    RiseTable rises;
};

static bool is_brims(const UsageLearner *usage_learner)
{
    return usage_learner->setup.method->head == HEAD_BRIM;
}

UsageLearner *usage_learner_new(const UsageLearnerSetup *setup)
{
    UsageLearner *usage_learner = g_new0(UsageLearner, 1);
    usage_learner->setup = *setup;
    usage_learner->setup.series = is_brims(usage_learner) ? 0 : setup->series;
    float row[NET_MOST_INPUTS];
    UsageWindow blank = {.request = 1, .other_count = usage_learner->setup.series};
    Describer *describe = setup->method->describe;
    size_t inputs =
        describe ? describe(&blank, &usage_learner->model.group_stats, row, &blank.request) : 0;
    for (Split pool = 0; pool < SPLITS; pool++)
        examples_init(&usage_learner->pools[pool], inputs,
                      pool == SPLIT_TRAIN ? MOST_EXAMPLES : MOST_EXAMPLES / 8, setup->seed);
    return usage_learner;
}

void usage_learner_destroy(UsageLearner *usage_learner)
{
    if (!usage_learner)
        return;
    for (Split pool = 0; pool < SPLITS; pool++)
        examples_clear(&usage_learner->pools[pool]);
    trainer_destroy(usage_learner->adapter);
    g_free(usage_learner);
}

Followed *usage_learner_follow(const UsageLearner *usage_learner, const char *id, int64_t name,
                               double request)
{
    Followed *followed = g_new0(Followed, 1);
    followed->track.name = name;
    followed->track.request = request;
    followed->track.other_count = usage_learner->setup.series;
    followed->id = hash_number((uint64_t)hash_text(id), usage_learner->setup.seed);
    return followed;
}

const UsageWindow *followed_track(const Followed *followed)
{
    return &followed->track;
}

/* Until there is a network: the request for a new task, and then its own latest steps. */
static void forecast_plainly(const UsageLearner *usage_learner, const UsageWindow *track,
                             ModelForecast *model_forecast)
{
    const Method *method = usage_learner->setup.method;
    FitPoint points[SERIES_LATEST + 1] = {
        {track->request, 1 / (double)(1 + track->age * track->age)}};
    size_t count = is_brims(usage_learner) ? MIN(track->age, SERIES_LATEST) : 0;
    for (size_t i = 0; i < count; i++)
        points[i + 1] = (FitPoint){track->cpu.latest[i], i ? 0.9 * points[i].weight : 1};
    *model_forecast = (ModelForecast){.has_distribution = method->head != HEAD_SQUARES};
    model_forecast->use[0] =
        count ? fit_mixture(points, count + 1) : mixture_constant(track->request);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        model_forecast->mean[horizon] = method->rule(track);
        model_forecast->use[horizon + 1] = model_forecast->use[0];
    }
}

static Example *example_for_now(const UsageLearner *usage_learner, Followed *followed)
{
    size_t age = followed->track.age;
    bool is_far = is_brims(usage_learner) && (age + (followed->id >> 40)) % FAR_PERIOD == 0;
    Example *example =
        &followed->open_examples[is_far ? FORECAST_HORIZONS +
                                              age % MODEL_FORECAST_FAR_STEPS / FAR_PERIOD
                                        : age % FORECAST_HORIZONS];
    example->age = age;
    return example;
}

static void open_example(const UsageLearner *usage_learner, const UsageWindow *track,
                         Example *example)
{
    Describer *describe = usage_learner->setup.method->describe;
    example->is_open = describe && (track->age || is_brims(usage_learner));
    if (example->is_open)
        describe(track, &usage_learner->model.group_stats, EXAMPLE_INPUTS(example->row),
                 &example->quota);
}

static void answer(const UsageLearner *usage_learner, const UsageWindow *track,
                   const Example *example, ModelForecast *model_forecast)
{
    const Method *method = usage_learner->setup.method;
    const float *inputs = EXAMPLE_INPUTS(example->row);
    if (!example->is_open || !usage_learner->is_ready) {
        forecast_plainly(usage_learner, track, model_forecast);
    } else if (method->learning == LEARNS_NET) {
        float outputs[NET_WIDTH];
        net_apply(&usage_learner->model.net, &inputs, 1, &outputs);
        head_read(method->head, outputs, *inputs, example->quota, model_forecast);
    } else {
        model_forecast->has_distribution = false;
        for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
            double share = ridge_apply(&usage_learner->ridge, inputs, horizon);
            model_forecast->mean[horizon] = example->quota * MAX(0, share);
        }
    }
}

void usage_learner_forecast(UsageLearner *usage_learner, Followed *followed,
                            ModelForecast *model_forecast)
{
    Example *example = example_for_now(usage_learner, followed);
    open_example(usage_learner, &followed->track, example);
    if (model_forecast)
        answer(usage_learner, &followed->track, example, model_forecast);
}

void usage_learner_foresee(const UsageLearner *usage_learner, const UsageWindow *track,
                           ModelForecast *model_forecast)
{
    Example example = {0};
    open_example(usage_learner, track, &example);
    answer(usage_learner, track, &example, model_forecast);
}

/* Long stretches of a task stay together, since neighbouring steps give each other away. */
static Split pool_for(const UsageLearner *usage_learner, const Followed *followed)
{
    uint64_t lot = (hash_number(followed->id, followed->track.age / 256) >> 20) % 10;
    if (usage_learner->setup.method->learning != LEARNS_NET || lot > 1)
        return SPLIT_TRAIN;
    return lot ? SPLIT_VALIDATION : SPLIT_SCALE;
}

/* Tells every open example what the next step brought. */
static void settle(UsageLearner *usage_learner, Followed *followed, bool has_ended, double cores)
{
    for (size_t i = 0; i < OPEN_EXAMPLES; i++) {
        Example *example = &followed->open_examples[i];
        if (!example->is_open)
            continue;
        bool is_far = i >= FORECAST_HORIZONS;
        size_t back = followed->track.age - example->age;
        float target = has_ended ? HEAD_ENDED : (float)MIN(cores / example->quota, MOST_QUOTAS);
        for (size_t horizon = back; horizon < FORECAST_HORIZONS; horizon++)
            example->row[horizon] = target;
        example->row[MODEL_FORECAST_FAR] = is_far ? target : HEAD_UNKNOWN;
        example->is_open =
            !has_ended && back + 1 < (is_far ? MODEL_FORECAST_FAR_STEPS : FORECAST_HORIZONS);
        bool is_foreseen =
            has_ended && !back && usage_learner->setup.knows_endings && !is_brims(usage_learner);
        if (!example->is_open && !is_foreseen) {
            examples_add(&usage_learner->pools[pool_for(usage_learner, followed)], example->row);
            usage_learner->examples++;
        }
    }
}

void usage_learner_observe(UsageLearner *usage_learner, Followed *followed, double cores,
                           double request, const float *series)
{
    settle(usage_learner, followed, false, cores);
    if (is_brims(usage_learner))
        group_stats_observe(&usage_learner->model.group_stats, &followed->track, cores, request);
    rise_observe(&usage_learner->rises, &followed->track, cores, request);
    usage_window_add(&followed->track, cores, request, series);
}

void usage_learner_end(UsageLearner *usage_learner, Followed *followed)
{
    settle(usage_learner, followed, true, 0);
    rise_end(&usage_learner->rises, &followed->track);
    if (is_brims(usage_learner))
        group_stats_end(&usage_learner->model.group_stats, &followed->track);
}

static Trainer *new_trainer(const UsageLearner *usage_learner, const Net *start)
{
    TrainerSetup recipe = {usage_learner->setup.method->head, !is_brims(usage_learner),
                           usage_learner->setup.seed,
                           MAX(0, usage_learner->model.examples - (double)usage_learner->examples)};
    return trainer_new(&recipe, usage_learner->pools, start);
}

static bool learn(UsageLearner *usage_learner, const TrainingListener *listener)
{
    const Method *method = usage_learner->setup.method;
    if (usage_learner->examples < USAGE_LEARNER_LEAST_EXAMPLES ||
        !usage_learner->pools[SPLIT_TRAIN].count)
        return method->learning == LEARNS_NOTHING;
    if (method->learning == LEARNS_LINE) {
        ridge_fit(&usage_learner->ridge, &usage_learner->pools[SPLIT_TRAIN], method->penalty);
    } else {
        g_autoptr(Trainer) trainer = new_trainer(usage_learner, NULL);
        trainer_fit(trainer, &usage_learner->model.net, listener);
    }
    usage_learner->learned = usage_learner->examples;
    usage_learner->model.examples = (double)usage_learner->examples;
    usage_learner->is_ready = true;
    return true;
}

bool usage_learner_train(UsageLearner *usage_learner, const TrainingListener *listener)
{
    usage_learner->is_trained = learn(usage_learner, listener);
    return usage_learner->is_trained;
}

static void adapt(UsageLearner *usage_learner)
{
    UsageModel *model = &usage_learner->model;
    size_t period = (size_t)(EXAMPLES_A_BATCH * CLAMP(model->examples / YOUTH, 0.125, 1));
    if (usage_learner->examples - usage_learner->learned < period)
        return;
    if (!usage_learner->adapter)
        usage_learner->adapter = new_trainer(usage_learner, &model->net);
    for (; usage_learner->examples - usage_learner->learned >= period;
         usage_learner->learned += period) {
        trainer_step(usage_learner->adapter, true);
        model->examples += (double)period;
    }
    model->net = *trainer_net(usage_learner->adapter);
}

void usage_learner_keep_up(UsageLearner *usage_learner)
{
    if (is_brims(usage_learner) && usage_learner->is_ready) {
        if (usage_learner->examples >= USAGE_LEARNER_LEAST_EXAMPLES &&
            usage_learner->pools[SPLIT_TRAIN].count)
            adapt(usage_learner);
    } else if (!usage_learner->is_trained &&
               usage_learner->examples >= GROWTH * usage_learner->learned) {
        learn(usage_learner, NULL);
    }
}

size_t usage_learner_examples(const UsageLearner *usage_learner)
{
    return usage_learner->examples;
}

bool usage_learner_is_ready(const UsageLearner *usage_learner)
{
    return usage_learner->is_ready;
}

RiseForecast usage_learner_rises(const UsageLearner *usage_learner)
{
    return rise_forecast(&usage_learner->rises);
}

const UsageModel *usage_learner_model(const UsageLearner *usage_learner)
{
    return &usage_learner->model;
}

void usage_learner_load(UsageLearner *usage_learner, const UsageModel *model)
{
    usage_learner->model = *model;
    usage_learner->is_ready = usage_learner->is_trained = true;
}

UsageLearner *usage_learner_copy(const UsageLearner *usage_learner)
{
    UsageLearner *copy = usage_learner_new(&usage_learner->setup);
    copy->model = usage_learner->model;
    copy->ridge = usage_learner->ridge;
    copy->is_ready = usage_learner->is_ready;
    copy->is_trained = usage_learner->is_trained;
    return copy;
}
