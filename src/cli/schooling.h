#pragma once

/* How a study's forecasters learn before it: from other traces, from a model, or not at all. */

#include "cli/study.h"
#include "cli/trace_options.h"
#include "learn/playback.h"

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
} Schooling;

/* The entries point into the struct. */
void schooling_init(Schooling *schooling);
void schooling_clear(Schooling *schooling);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Schooling, schooling_clear)

/* Reads what the options name, for a study of trace. */
bool schooling_read(Schooling *schooling, const Trace *trace, const TraceOptions *options,
                    Study *study, GError **error);
Forecaster *schooling_forecaster(const Schooling *schooling, const Method *method,
                                 bool knows_endings);

bool schooling_parse_seed(const char *text, uint32_t *seed, GError **error);
/* Shows the trace to the forecaster and trains it, with progress on a terminal or, if is_loud,
 * anywhere. False if the trace has too few examples. */
bool schooling_train(Forecaster *forecaster, const char *name, const Trace *trace,
                     const SeriesSet *series, bool is_loud);
