#pragma once

/* The inputs of brim's own network. They come only from a task's CPU use and from that of earlier
 * tasks, so one model suits any source, and a task has them before it starts. Each is scaled to a
 * few units at most. The first is the log odds of the task's likeliest use. The model file depends
 * on their order and meaning. */

#include "core/cpu/verin_features.h"

/* The number of inputs, padded to a whole number of vectors. */
#define FEATURES 64
/* Scales log odds, which reach about 7 either way, to the range of the other inputs. */
#define FEATURES_ODDS_SCALE 0.3F

/* The quota is the request, or more where the task or its name has used more. */
Describer features_describe;
