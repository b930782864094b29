#pragma once

/* How a study's forecasters learn before it: from other traces, from a model, or not at all. */

#include "apps/cli/study/study.h"
#include "apps/cli/study/trace_options.h"
#include "drivers/learn/playback.h"

#define OPTION_SEED(target) OPTION_VALUE("seed", target, "N", "for all random numbers (1)")

typedef struct {
    char **paths;
    char *model_path;
    char *seed_text;
    GOptionEntry entries[4];
    uint32_t seed;
    const Trace *trace;
    Trace *train;
    UsageModel *model;
    SeriesSet series; /* of the studied trace: those that the training trace has too */
} TrainingOptions;

/* The option entries point into the struct, so it must not move afterwards. */
void training_options_init(TrainingOptions *training);
void training_options_clear(TrainingOptions *training);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrainingOptions, training_options_clear)

/* Reads what the options name, for a study of trace. */
bool training_options_read(TrainingOptions *training, const Trace *trace,
                           const TraceOptions *options, Study *study, GError **error);
UsageLearner *training_options_usage_learner(const TrainingOptions *training, const Method *method,
                                             bool knows_endings);

bool training_options_parse_seed(const char *text, uint32_t *seed, GError **error);
/* Trains the forecaster on the trace. Progress is shown on a terminal, or with is_verbose anywhere.
 * Returns false if the trace has too few examples. */
bool training_options_train(UsageLearner *learner, const char *name, const Trace *trace,
                            const SeriesSet *series, bool is_verbose);
