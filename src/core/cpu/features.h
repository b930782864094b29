#pragma once

/* The inputs of brim's own network: from a task's CPU use and its lineage alone, so that one model
 * suits any source. They also describe a task that has not started. Each is a few units at most.
 * The first is the log odds of its likeliest use. A model file depends on their order and meaning.
 */

#include "core/cpu/verin_features.h"

#define FEATURES 64
#define FEATURES_ODDS_SCALE 0.3F

/* The quota is the request, or more where the task or its name has used more. */
Describer features_describe;
