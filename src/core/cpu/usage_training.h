#pragma once

/* Making and training a UsageLearner. */

#include "core/cpu/usage_learner.h"

/* With fewer examples than weights in its first layer, a network learns only noise. */
#define USAGE_LEARNER_LEAST_EXAMPLES 1000

UsageLearner *usage_learner_new(const UsageLearnerSetup *setup);
void usage_learner_destroy(UsageLearner *learner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UsageLearner, usage_learner_destroy)

/* Learns all it can from the examples so far. False if they are too few. listener may be NULL. */
bool usage_learner_train(UsageLearner *learner, const TrainingListener *listener);
/* For brim's method. */
void usage_learner_load(UsageLearner *learner, const UsageModel *model);
/* A new learner that forecasts as this one does, and learns apart from it. */
UsageLearner *usage_learner_copy(const UsageLearner *learner);
