#pragma once

/* One batch through a network in training, and the slopes of its loss. The products are BLAS's. */

#include "core/cpu/head.h"

#define HIDDEN_LAYERS (NET_LAYERS - 1)

/* All that is learned. With batch normalisation, a hidden layer's bias comes after its gain. */
typedef struct {
    Net net;
    float gains[HIDDEN_LAYERS][NET_WIDTH];
} Weights;

typedef float Units[HEAD_BATCH][NET_WIDTH];

typedef struct {
    Head head;
    bool normalises;
    const float *masks[HIDDEN_LAYERS]; /* for dropout, a factor for each of Units; or NULL */
    float inputs[HEAD_BATCH][NET_MOST_INPUTS];
    LossBatch loss_batch;
    /* Of each unit's sum over the batch, where it normalises. */
    float means[HIDDEN_LAYERS][NET_WIDTH];
    float deviations[HIDDEN_LAYERS][NET_WIDTH];
    Units sums[HIDDEN_LAYERS];
    Units active[HIDDEN_LAYERS];
    Units kept[HIDDEN_LAYERS];
    Units slopes[HIDDEN_LAYERS];
} Pass;

/* From the inputs, anchors and targets to the slopes of the marking. Returns the mean loss. */
double backprop_forward(Pass *pass, const Weights *weights);
/* From those to the slopes of the mean loss by every weight. */
void backprop_backward(Pass *pass, const Weights *weights, Weights *slopes);
