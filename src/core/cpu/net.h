#pragma once

/* A trained network: three layers with tanh between them, and any normalisation folded into the
 * weights. Using one needs no BLAS, so that the daemon stays small. */

#include "core/cpu/verin_features.h"

/* Verin's network has three layers. The width is a judgement: a layer's weights take 16 KiB, and so
 * fit in the first-level cache. The model file depends on both. */
#define NET_LAYERS 3
#define NET_WIDTH 64

typedef struct {
    float weights[NET_MOST_INPUTS][NET_WIDTH]; /* by input */
    float bias[NET_WIDTH];
} Layer;

typedef struct {
    size_t inputs;
    Layer layers[NET_LAYERS];
} Net;

size_t net_layer_inputs(const Net *net, size_t layer);
void net_apply(const Net *net, const float *inputs, float outputs[NET_WIDTH]);
