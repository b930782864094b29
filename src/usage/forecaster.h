#pragma once

/* One method at work: it follows tasks step by step, forecasts them, and learns from what came of
 * its forecasts. It knows only what it has been told, so it cannot see the future. */

#include "usage/method.h"
#include "usage/model.h"
#include "usage/rise.h"
#include "usage/trainer.h"

/* A network learns nothing from fewer. */
#define FORECASTER_LEAST_EXAMPLES 1000

typedef struct {
    const Method *method;
    size_t series; /* beside CPU */
    uint32_t seed;
    bool knows_endings; /* it will be asked only about tasks that see another step */
} ForecasterSetup;

typedef struct Forecaster Forecaster;
typedef struct Followed Followed;

Forecaster *forecaster_new(const ForecasterSetup *setup);
void forecaster_destroy(Forecaster *forecaster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forecaster, forecaster_destroy)

/* A task that has not started. Free it with g_free. */
Followed *forecaster_follow(const Forecaster *forecaster, const char *id, int64_t name,
                            double request);
const Track *followed_track(const Followed *followed);
/* prospect may be NULL, to learn without asking. */
void forecaster_forecast(Forecaster *forecaster, Followed *followed, Prospect *prospect);
/* The same answer for a task that it does not follow, and so learns nothing from. */
void forecaster_foresee(const Forecaster *forecaster, const Track *track, Prospect *prospect);
void forecaster_observe(Forecaster *forecaster, Followed *followed, double cores, double request,
                        const float *series);
/* The task may still be observed again, as after a gap. */
void forecaster_end(Forecaster *forecaster, Followed *followed);

/* Learns all it can from the examples so far. False if they are too few. listener may be NULL. */
bool forecaster_train(Forecaster *forecaster, const TrainingListener *listener);
/* Between steps. brim's method adapts to the new examples. Any that was never trained is, each
 * time that its examples have grown fourfold. */
void forecaster_keep_up(Forecaster *forecaster);
size_t forecaster_examples(const Forecaster *forecaster);

/* Whether it has learned enough to go by more than a task's own latest steps. */
bool forecaster_is_ready(const Forecaster *forecaster);
/* How far tasks may still rise, by those that it has followed itself: no model or copy has this. */
RiseForecast forecaster_rises(const Forecaster *forecaster);
/* These two are for brim's method. The model's step is left to the caller. */
const UsageModel *forecaster_model(const Forecaster *forecaster);
void forecaster_load(Forecaster *forecaster, const UsageModel *model);
/* A new forecaster that forecasts steps as this one does, and learns apart from it. */
Forecaster *forecaster_copy(const Forecaster *forecaster);
