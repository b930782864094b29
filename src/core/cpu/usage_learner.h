#pragma once

/* One method at work: it follows tasks step by step, forecasts them, and learns from what came of
 * its forecasts. It knows only what it has been told, so it cannot see the future. */

#include "core/cpu/method.h"
#include "core/cpu/model.h"
#include "core/cpu/rise.h"
#include "core/cpu/trainer.h"

/* A network learns nothing from fewer. */
#define USAGE_LEARNER_LEAST_EXAMPLES 1000

typedef struct {
    const Method *method;
    size_t series; /* beside CPU */
    uint32_t seed;
    bool knows_endings; /* it will be asked only about tasks that see another step */
} UsageLearnerSetup;

typedef struct UsageLearner UsageLearner;
typedef struct Followed Followed;

UsageLearner *usage_learner_new(const UsageLearnerSetup *setup);
void usage_learner_destroy(UsageLearner *usage_learner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UsageLearner, usage_learner_destroy)

/* A task that has not started. Free it with g_free. */
Followed *usage_learner_follow(const UsageLearner *usage_learner, const char *id, int64_t name,
                               double request);
const UsageWindow *followed_track(const Followed *followed);
/* prospect may be NULL, to learn without asking. */
void usage_learner_forecast(UsageLearner *usage_learner, Followed *followed,
                            ModelForecast *model_forecast);
/* The same answer for a task that it does not follow, and so learns nothing from. */
void usage_learner_foresee(const UsageLearner *usage_learner, const UsageWindow *track,
                           ModelForecast *model_forecast);
void usage_learner_observe(UsageLearner *usage_learner, Followed *followed, double cores,
                           double request, const float *series);
/* The task may still be observed again, as after a gap. */
void usage_learner_end(UsageLearner *usage_learner, Followed *followed);

/* Learns all it can from the examples so far. False if they are too few. listener may be NULL. */
bool usage_learner_train(UsageLearner *usage_learner, const TrainingListener *listener);
/* Between steps. brim's method adapts to the new examples. Any that was never trained is, each
 * time that its examples have grown fourfold. */
void usage_learner_keep_up(UsageLearner *usage_learner);
size_t usage_learner_examples(const UsageLearner *usage_learner);

/* Whether it has learned enough to go by more than a task's own latest steps. */
bool usage_learner_is_ready(const UsageLearner *usage_learner);
/* How far tasks may still rise, by those that it has followed itself: no model or copy has this. */
RiseForecast usage_learner_rises(const UsageLearner *usage_learner);
/* These two are for brim's method. The model's step is left to the caller. */
const UsageModel *usage_learner_model(const UsageLearner *usage_learner);
void usage_learner_load(UsageLearner *usage_learner, const UsageModel *model);
/* A new forecaster that forecasts steps as this one does, and learns apart from it. */
UsageLearner *usage_learner_copy(const UsageLearner *usage_learner);
