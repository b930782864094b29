#include "core/cpu/usage_learner.h"

#include "base/hash.h"
#include "core/cpu/empirical.h"

/* One example in so many waits for the far horizon too. All would take four times the memory. */
#define FAR_PERIOD 4
#define OPEN_EXAMPLES (FORECAST_HORIZONS + MODEL_FORECAST_FAR_STEPS / FAR_PERIOD)
/* Targets are cut off at so many quotas. It is a judgement: outliers would unsettle training. */
#define MOST_QUOTAS 16
/* So many steps of a task go to one pool, since neighbouring steps give each other away. Of so many
 * stretches, one is held out for early stopping and one for the scale, as is usual. */
#define STRETCH_STEPS 256
#define SPLIT_LOTS 10

typedef struct {
    bool is_open;
    double quota;
    size_t age;
    float row[MODEL_FORECAST_HORIZONS + NET_MOST_INPUTS];
} OpenExample;

struct OpenExamples {
    uint64_t id;
    OpenExample at[OPEN_EXAMPLES]; /* the near ones and then the far, each by age */
    Series others[];
};

OpenExamples *usage_learner_follow(const UsageLearner *learner, uint64_t id, UsageWindow *window)
{
    OpenExamples *examples = g_malloc0(sizeof *examples + learner->setup.series * sizeof(Series));
    examples->id = hash_number(id, learner->setup.seed);
    window->other_count = learner->setup.series;
    window->others = examples->others;
    return examples;
}

static void forecast_untrained(const UsageLearner *learner, const UsageWindow *window,
                               ModelForecast *forecast)
{
    const Method *method = learner->setup.method;
    Mixture use = usage_learner_is_brims(learner)
                      ? empirical_forecast(window, &(UsageEvidence){.is_stated = true}).cores[0]
                      : mixture_constant(window->request);
    *forecast = (ModelForecast){.has_distribution = method->head != HEAD_SQUARES, .use = {use}};
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        forecast->mean[horizon] = method->rule(window);
        forecast->use[horizon + 1] = use;
    }
}

static OpenExample *example_at(const UsageLearner *learner, OpenExamples *examples, size_t age)
{
    bool is_far = usage_learner_is_brims(learner) && (age + (examples->id >> 40)) % FAR_PERIOD == 0;
    return &examples->at[is_far ? FORECAST_HORIZONS + age % MODEL_FORECAST_FAR_STEPS / FAR_PERIOD
                                : age % FORECAST_HORIZONS];
}

void usage_learner_forecast(const UsageLearner *learner, OpenExamples *examples,
                            const UsageWindow *window, ModelForecast *forecast)
{
    const Method *method = learner->setup.method;
    OpenExample unkept, *example = examples ? example_at(learner, examples, window->age) : &unkept;
    float *inputs = EXAMPLE_INPUTS(example->row);
    example->age = window->age;
    example->is_open = method->describe && (window->age || usage_learner_is_brims(learner));
    if (example->is_open)
        method->describe(window, &learner->model.group_stats, inputs, &example->quota);
    if (!forecast)
        return;
    if (!example->is_open || !learner->is_ready) {
        forecast_untrained(learner, window, forecast);
    } else if (method->learning == LEARNS_NET) {
        float outputs[NET_WIDTH];
        net_apply(&learner->model.net, inputs, outputs);
        head_read(method->head, outputs, *inputs, example->quota, forecast);
    } else {
        forecast->has_distribution = false;
        for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
            forecast->mean[horizon] =
                example->quota * fmax(0, ridge_apply(&learner->ridge, inputs, horizon));
    }
}

static Examples *split_for(UsageLearner *learner, const OpenExamples *examples, size_t age)
{
    uint64_t lot = (hash_number(examples->id, age / STRETCH_STEPS) >> 20) % SPLIT_LOTS;
    if (learner->setup.method->learning != LEARNS_NET || lot > 1)
        return &learner->splits[SPLIT_TRAIN];
    return &learner->splits[lot ? SPLIT_VALIDATION : SPLIT_SCALE];
}

/* Tells every open example what the next step brought: NAN cores if the task had ended. */
static void settle(UsageLearner *learner, OpenExamples *examples, size_t age, double cores)
{
    bool has_ended = isnan(cores);
    for (size_t i = 0; i < OPEN_EXAMPLES; i++) {
        OpenExample *example = &examples->at[i];
        if (!example->is_open)
            continue;
        bool is_far = i >= FORECAST_HORIZONS;
        size_t back = age - example->age;
        float target = has_ended ? HEAD_ENDED : (float)MIN(cores / example->quota, MOST_QUOTAS);
        for (size_t horizon = back; horizon < FORECAST_HORIZONS; horizon++)
            example->row[horizon] = target;
        example->row[MODEL_FORECAST_FAR] = is_far ? target : HEAD_UNKNOWN;
        example->is_open =
            !has_ended && back + 1 < (is_far ? MODEL_FORECAST_FAR_STEPS : FORECAST_HORIZONS);
        bool is_foreseen =
            has_ended && !back && learner->setup.knows_endings && !usage_learner_is_brims(learner);
        if (!example->is_open && !is_foreseen) {
            examples_add(split_for(learner, examples, age), example->row);
            learner->examples++;
        }
    }
}

void usage_learner_observe(UsageLearner *learner, OpenExamples *examples, const UsageWindow *window,
                           double cores)
{
    settle(learner, examples, window->age, cores);
    if (usage_learner_is_brims(learner))
        group_stats_observe(&learner->model.group_stats, window, cores);
}

void usage_learner_end(UsageLearner *learner, OpenExamples *examples, const UsageWindow *window)
{
    settle(learner, examples, window->age, NAN);
    if (usage_learner_is_brims(learner))
        group_stats_end(&learner->model.group_stats, window);
}
