#include "core/cpu/usage_training.h"

/* It keeps a random sample of this many, which take about 150 MB. */
#define MOST_EXAMPLES 500000
/* Training anew at each such growth costs a third more than training once. */
#define GROWTH 4
/* An adapting network takes a batch for every so many new examples, and up to eight times as often
 * before it has seen so many. Both were chosen on the surf and vm traces. */
#define EXAMPLES_A_BATCH 256
#define YOUTH 100000.0

static Trainer *new_trainer(const UsageLearner *learner, const Net *start)
{
    TrainerSetup setup = {learner->setup.method->head, !usage_learner_is_brims(learner),
                          learner->setup.seed,
                          MAX(0, learner->model.examples - (double)learner->examples)};
    return trainer_new(&setup, learner->splits, start);
}

static bool has_enough(const UsageLearner *learner)
{
    return learner->examples >= USAGE_LEARNER_LEAST_EXAMPLES && learner->splits[SPLIT_TRAIN].count;
}

static bool learn(UsageLearner *learner, const TrainingListener *listener)
{
    const Method *method = learner->setup.method;
    if (!has_enough(learner))
        return method->learning == LEARNS_NOTHING;
    if (method->learning == LEARNS_LINE) {
        ridge_fit(&learner->ridge, &learner->splits[SPLIT_TRAIN], method->penalty);
    } else {
        g_autoptr(Trainer) trainer = new_trainer(learner, NULL);
        trainer_fit(trainer, &learner->model.net, listener);
    }
    learner->learned = learner->examples;
    learner->model.examples = (double)learner->examples;
    return learner->is_ready = true;
}

bool usage_learner_train(UsageLearner *learner, const TrainingListener *listener)
{
    return learner->is_trained = learn(learner, listener);
}

static void adapt(UsageLearner *learner)
{
    UsageModel *model = &learner->model;
    size_t period = (size_t)(EXAMPLES_A_BATCH * CLAMP(model->examples / YOUTH, 0.125, 1));
    if (!has_enough(learner) || learner->examples - learner->learned < period)
        return;
    if (!learner->adapter)
        learner->adapter = new_trainer(learner, &model->net);
    for (; learner->examples - learner->learned >= period; learner->learned += period) {
        trainer_step(learner->adapter, true);
        model->examples += (double)period;
    }
    model->net = *trainer_net(learner->adapter);
}

static void keep_up(UsageLearner *learner)
{
    if (usage_learner_is_brims(learner) && learner->is_ready)
        adapt(learner);
    else if (!learner->is_trained && learner->examples >= GROWTH * learner->learned)
        learn(learner, NULL);
}

UsageLearner *usage_learner_new(const UsageLearnerSetup *setup)
{
    UsageLearner *learner = g_new0(UsageLearner, 1);
    learner->setup = *setup;
    learner->setup.series = usage_learner_is_brims(learner) ? 0 : setup->series;
    learner->keep_up = keep_up;
    float row[NET_MOST_INPUTS];
    Series others[TRACE_SERIES] = {0};
    UsageWindow blank = {.request = 1, .other_count = learner->setup.series, .others = others};
    Describer *describe = setup->method->describe;
    size_t inputs =
        describe ? describe(&blank, &learner->model.group_stats, row, &blank.request) : 0;
    for (int split = 0; split < SPLITS; split++)
        examples_init(&learner->splits[split], inputs,
                      split == SPLIT_TRAIN ? MOST_EXAMPLES : MOST_EXAMPLES / 8, setup->seed);
    return learner;
}

void usage_learner_destroy(UsageLearner *learner)
{
    if (!learner)
        return;
    for (int split = 0; split < SPLITS; split++)
        examples_clear(&learner->splits[split]);
    trainer_destroy(learner->adapter);
    g_free(learner);
}

void usage_learner_load(UsageLearner *learner, const UsageModel *model)
{
    learner->model = *model;
    learner->is_ready = learner->is_trained = true;
}

UsageLearner *usage_learner_copy(const UsageLearner *learner)
{
    UsageLearner *copy = usage_learner_new(&learner->setup);
    copy->model = learner->model;
    copy->ridge = learner->ridge;
    copy->is_ready = learner->is_ready;
    copy->is_trained = learner->is_trained;
    return copy;
}
