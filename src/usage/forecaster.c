#include "usage/forecaster.h"

#include "model/hash.h"
#include "usage/fit.h"
#include "usage/ridge.h"

#define MOST_EXAMPLES 500000
#define GROWTH 4
/* One lesson in so many waits for the far horizon too. */
#define FAR_PERIOD 4
#define LESSONS (FORECAST_HORIZONS + PROSPECT_FAR_STEPS / FAR_PERIOD)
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
    float row[PROSPECT_HORIZONS + FEATURES_MOST];
} Lesson;

struct Followed {
    Track track;
    uint64_t id;
    Lesson lessons[LESSONS]; /* the near ones and then the far, each by age */
};

struct Forecaster {
    ForecasterSetup setup;
    Examples pools[POOLS];
    size_t examples;
    size_t learned; /* of those */
    bool is_ready;
    bool is_trained; /* by request, rather than by keeping up */
    Trainer *adapter;
    Ridge ridge;
    UsageModel model;
    RiseTable rises;
};

static bool is_brims(const Forecaster *forecaster)
{
    return forecaster->setup.method->head == HEAD_BRIM;
}

Forecaster *forecaster_new(const ForecasterSetup *setup)
{
    Forecaster *forecaster = g_new0(Forecaster, 1);
    forecaster->setup = *setup;
    forecaster->setup.series = is_brims(forecaster) ? 0 : setup->series;
    float row[FEATURES_MOST];
    Track blank = {.request = 1, .other_count = forecaster->setup.series};
    Describer *describe = setup->method->describe;
    size_t inputs =
        describe ? describe(&blank, &forecaster->model.lineage, row, &blank.request) : 0;
    for (Pool pool = 0; pool < POOLS; pool++)
        examples_init(&forecaster->pools[pool], inputs,
                      pool == POOL_FIT ? MOST_EXAMPLES : MOST_EXAMPLES / 8, setup->seed);
    return forecaster;
}

void forecaster_destroy(Forecaster *forecaster)
{
    if (!forecaster)
        return;
    for (Pool pool = 0; pool < POOLS; pool++)
        examples_clear(&forecaster->pools[pool]);
    trainer_destroy(forecaster->adapter);
    g_free(forecaster);
}

Followed *forecaster_follow(const Forecaster *forecaster, const char *id, int64_t name,
                            double request)
{
    Followed *followed = g_new0(Followed, 1);
    followed->track.name = name;
    followed->track.request = request;
    followed->track.other_count = forecaster->setup.series;
    followed->id = hash_number((uint64_t)hash_text(id), forecaster->setup.seed);
    return followed;
}

const Track *followed_track(const Followed *followed)
{
    return &followed->track;
}

/* Until there is a network: the request for a new task, and then its own latest steps. */
static void forecast_plainly(const Forecaster *forecaster, const Track *track, Prospect *prospect)
{
    const Method *method = forecaster->setup.method;
    FitPoint points[SERIES_LATEST + 1] = {
        {track->request, 1 / (double)(1 + track->age * track->age)}};
    size_t count = is_brims(forecaster) ? MIN(track->age, SERIES_LATEST) : 0;
    for (size_t i = 0; i < count; i++)
        points[i + 1] = (FitPoint){track->cpu.latest[i], i ? 0.9 * points[i].weight : 1};
    *prospect = (Prospect){.has_distribution = method->head != HEAD_SQUARES};
    prospect->use[0] = count ? fit_mixture(points, count + 1) : mixture_constant(track->request);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        prospect->mean[horizon] = method->rule(track);
        prospect->use[horizon + 1] = prospect->use[0];
    }
}

static Lesson *lesson_for_now(const Forecaster *forecaster, Followed *followed)
{
    size_t age = followed->track.age;
    bool is_far = is_brims(forecaster) && (age + (followed->id >> 40)) % FAR_PERIOD == 0;
    Lesson *lesson =
        &followed->lessons[is_far ? FORECAST_HORIZONS + age % PROSPECT_FAR_STEPS / FAR_PERIOD
                                  : age % FORECAST_HORIZONS];
    lesson->age = age;
    return lesson;
}

static void open_lesson(const Forecaster *forecaster, const Track *track, Lesson *lesson)
{
    Describer *describe = forecaster->setup.method->describe;
    lesson->is_open = describe && (track->age || is_brims(forecaster));
    if (lesson->is_open)
        describe(track, &forecaster->model.lineage, EXAMPLE_INPUTS(lesson->row), &lesson->quota);
}

static void answer(const Forecaster *forecaster, const Track *track, const Lesson *lesson,
                   Prospect *prospect)
{
    const Method *method = forecaster->setup.method;
    const float *inputs = EXAMPLE_INPUTS(lesson->row);
    if (!lesson->is_open || !forecaster->is_ready) {
        forecast_plainly(forecaster, track, prospect);
    } else if (method->learning == LEARNS_NET) {
        float outputs[NET_WIDTH];
        net_apply(&forecaster->model.net, &inputs, 1, &outputs);
        head_read(method->head, outputs, *inputs, lesson->quota, prospect);
    } else {
        prospect->has_distribution = false;
        for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
            double share = ridge_apply(&forecaster->ridge, inputs, horizon);
            prospect->mean[horizon] = lesson->quota * MAX(0, share);
        }
    }
}

void forecaster_forecast(Forecaster *forecaster, Followed *followed, Prospect *prospect)
{
    Lesson *lesson = lesson_for_now(forecaster, followed);
    open_lesson(forecaster, &followed->track, lesson);
    if (prospect)
        answer(forecaster, &followed->track, lesson, prospect);
}

void forecaster_foresee(const Forecaster *forecaster, const Track *track, Prospect *prospect)
{
    Lesson lesson = {0};
    open_lesson(forecaster, track, &lesson);
    answer(forecaster, track, &lesson, prospect);
}

/* Long stretches of a task stay together, since neighbouring steps give each other away. */
static Pool pool_for(const Forecaster *forecaster, const Followed *followed)
{
    uint64_t lot = (hash_number(followed->id, followed->track.age / 256) >> 20) % 10;
    if (forecaster->setup.method->learning != LEARNS_NET || lot > 1)
        return POOL_FIT;
    return lot ? POOL_CHECK : POOL_SCALE;
}

/* Tells every open lesson what the next step brought. */
static void settle(Forecaster *forecaster, Followed *followed, bool has_ended, double cores)
{
    for (size_t i = 0; i < LESSONS; i++) {
        Lesson *lesson = &followed->lessons[i];
        if (!lesson->is_open)
            continue;
        bool is_far = i >= FORECAST_HORIZONS;
        size_t back = followed->track.age - lesson->age;
        float target = has_ended ? HEAD_ENDED : (float)MIN(cores / lesson->quota, MOST_QUOTAS);
        for (size_t horizon = back; horizon < FORECAST_HORIZONS; horizon++)
            lesson->row[horizon] = target;
        lesson->row[PROSPECT_FAR] = is_far ? target : HEAD_UNKNOWN;
        lesson->is_open =
            !has_ended && back + 1 < (is_far ? PROSPECT_FAR_STEPS : FORECAST_HORIZONS);
        bool is_foreseen =
            has_ended && !back && forecaster->setup.knows_endings && !is_brims(forecaster);
        if (!lesson->is_open && !is_foreseen) {
            examples_add(&forecaster->pools[pool_for(forecaster, followed)], lesson->row);
            forecaster->examples++;
        }
    }
}

void forecaster_observe(Forecaster *forecaster, Followed *followed, double cores, double request,
                        const float *series)
{
    settle(forecaster, followed, false, cores);
    if (is_brims(forecaster))
        lineage_observe(&forecaster->model.lineage, &followed->track, cores, request);
    rise_observe(&forecaster->rises, &followed->track, cores, request);
    track_add(&followed->track, cores, request, series);
}

void forecaster_end(Forecaster *forecaster, Followed *followed)
{
    settle(forecaster, followed, true, 0);
    rise_end(&forecaster->rises, &followed->track);
    if (is_brims(forecaster))
        lineage_end(&forecaster->model.lineage, &followed->track);
}

static Trainer *new_trainer(const Forecaster *forecaster, const Net *start)
{
    Recipe recipe = {forecaster->setup.method->head, !is_brims(forecaster), forecaster->setup.seed,
                     MAX(0, forecaster->model.examples - (double)forecaster->examples)};
    return trainer_new(&recipe, forecaster->pools, start);
}

static bool learn(Forecaster *forecaster, const TrainingListener *listener)
{
    const Method *method = forecaster->setup.method;
    if (forecaster->examples < FORECASTER_LEAST_EXAMPLES || !forecaster->pools[POOL_FIT].count)
        return method->learning == LEARNS_NOTHING;
    if (method->learning == LEARNS_LINE) {
        ridge_fit(&forecaster->ridge, &forecaster->pools[POOL_FIT], method->penalty);
    } else {
        g_autoptr(Trainer) trainer = new_trainer(forecaster, NULL);
        trainer_fit(trainer, &forecaster->model.net, listener);
    }
    forecaster->learned = forecaster->examples;
    forecaster->model.examples = (double)forecaster->examples;
    forecaster->is_ready = true;
    return true;
}

bool forecaster_train(Forecaster *forecaster, const TrainingListener *listener)
{
    forecaster->is_trained = learn(forecaster, listener);
    return forecaster->is_trained;
}

static void adapt(Forecaster *forecaster)
{
    UsageModel *model = &forecaster->model;
    size_t period = (size_t)(EXAMPLES_A_BATCH * CLAMP(model->examples / YOUTH, 0.125, 1));
    if (forecaster->examples - forecaster->learned < period)
        return;
    if (!forecaster->adapter)
        forecaster->adapter = new_trainer(forecaster, &model->net);
    for (; forecaster->examples - forecaster->learned >= period; forecaster->learned += period) {
        trainer_step(forecaster->adapter, true);
        model->examples += (double)period;
    }
    model->net = *trainer_net(forecaster->adapter);
}

void forecaster_keep_up(Forecaster *forecaster)
{
    if (is_brims(forecaster) && forecaster->is_ready) {
        if (forecaster->examples >= FORECASTER_LEAST_EXAMPLES && forecaster->pools[POOL_FIT].count)
            adapt(forecaster);
    } else if (!forecaster->is_trained && forecaster->examples >= GROWTH * forecaster->learned) {
        learn(forecaster, NULL);
    }
}

size_t forecaster_examples(const Forecaster *forecaster)
{
    return forecaster->examples;
}

bool forecaster_is_ready(const Forecaster *forecaster)
{
    return forecaster->is_ready;
}

RiseForecast forecaster_rises(const Forecaster *forecaster)
{
    return rise_forecast(&forecaster->rises);
}

const UsageModel *forecaster_model(const Forecaster *forecaster)
{
    return &forecaster->model;
}

void forecaster_load(Forecaster *forecaster, const UsageModel *model)
{
    forecaster->model = *model;
    forecaster->is_ready = forecaster->is_trained = true;
}

Forecaster *forecaster_copy(const Forecaster *forecaster)
{
    Forecaster *copy = forecaster_new(&forecaster->setup);
    copy->model = forecaster->model;
    copy->ridge = forecaster->ridge;
    copy->is_ready = forecaster->is_ready;
    copy->is_trained = forecaster->is_trained;
    return copy;
}
