#pragma once

/* Examples to learn from, in bounded space: once it is full, a new one takes a random place. */

#include "core/cpu/model_forecast.h"
#include "core/cpu/verin_features.h"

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
    POOL_FIT,
    POOL_SCALE, /* for the scale of humps: errors on examples that were fitted are too small */
    POOL_CHECK, /* for stopping early */
    POOLS,
} Pool;

void examples_init(Examples *examples, size_t inputs, size_t most, uint32_t seed);
void examples_clear(Examples *examples);
void examples_add(Examples *examples, const float *row);
const float *examples_at(const Examples *examples, size_t index);
/* draw is any random number. There must be an example. */
const float *examples_any(const Examples *examples, uint32_t draw, bool is_recent);

/* Of each input. */
void examples_moments(const Examples *examples, double *means, double *deviations);
