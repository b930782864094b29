#pragma once

/* A bounded store of training examples. Once it is full, a new example replaces a random one. */

#include "core/cpu/model_forecast.h"
#include "core/cpu/verin_features.h"

/* How many of the latest examples count as recent, for a network that adapts. A judgement: that is
 * 64 batches, enough that the network does not memorise them. */
#define EXAMPLES_RECENT 16384

/* A row is a target for each horizon, and then the inputs. */
#define EXAMPLE_INPUTS(row) ((row) + MODEL_FORECAST_HORIZONS)

typedef struct {
    size_t inputs;
    size_t count;
    size_t most;
    size_t added;
    GArray *rows;
    GRand *random;
    uint32_t recent[EXAMPLES_RECENT];
} Examples;

typedef enum {
    SPLIT_TRAIN,
    SPLIT_SCALE, /* trains only the scales, since errors on SPLIT_TRAIN are too small (Verin) */
    SPLIT_VALIDATION, /* for early stopping */
    SPLITS,
} Split;

void examples_init(Examples *examples, size_t inputs, size_t most, uint32_t seed);
void examples_clear(Examples *examples);
void examples_add(Examples *examples, const float *row);
const float *examples_at(const Examples *examples, size_t index);
/* Picks an example by the random number draw. There must be at least one. */
const float *examples_any(const Examples *examples, uint32_t draw, bool is_recent);

/* Fills in the mean and the standard deviation of each input. */
void examples_moments(const Examples *examples, double *means, double *deviations);
