#pragma once

/* One method of forecasting at work: it turns its forecasts into examples as their outcomes come
 * in, and learns from those. It knows only what it has been told, so it cannot see the future.
 * Training is in usage_training.h, since a program that never trains should not link BLAS. */

#include "core/cpu/method.h"
#include "core/cpu/model.h"
#include "core/cpu/ridge.h"
#include "core/cpu/trainer.h"

typedef struct {
    const Method *method;
    size_t series; /* beside CPU */
    uint32_t seed;
    bool knows_endings; /* it will be asked only about tasks that see another step */
} UsageLearnerSetup;

typedef struct UsageLearner UsageLearner;

struct UsageLearner {
    UsageLearnerSetup setup;
    /* Call it between steps. brim's method adapts to the new examples. Any other that was never
     * trained is, each time that its examples have grown fourfold. */
    void (*keep_up)(UsageLearner *learner);
    Examples splits[SPLITS];
    size_t examples;
    size_t learned;  /* of those */
    bool is_ready;   /* it has learned enough to go by more than a task's own latest steps */
    bool is_trained; /* by request, rather than by keeping up */
    Trainer *adapter;
    Ridge ridge;
    UsageModel model;
};

/* The forecasts of one task whose outcomes are not all known yet. */
typedef struct OpenExamples OpenExamples;

/* Starts to learn from a task, whose window is valid only until the result is freed with g_free. */
OpenExamples *usage_learner_follow(const UsageLearner *learner, uint64_t id, UsageWindow *window);
/* With no examples it learns nothing from the task, and with no forecast it only learns. */
void usage_learner_forecast(const UsageLearner *learner, OpenExamples *examples,
                            const UsageWindow *window, ModelForecast *forecast);
/* Call it before the step is added to the window. */
void usage_learner_observe(UsageLearner *learner, OpenExamples *examples, const UsageWindow *window,
                           double cores);
/* The task may still be observed again, as after a gap. */
void usage_learner_end(UsageLearner *learner, OpenExamples *examples, const UsageWindow *window);

static inline bool usage_learner_is_brims(const UsageLearner *learner)
{
    return learner->setup.method->head == HEAD_BRIM;
}
