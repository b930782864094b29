#pragma once

/* The forward and backward pass of one batch through a network in training. BLAS does the matrix
 * products. */

#include "core/cpu/head.h"

/* Every layer but the output layer. */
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
    LossBatch batch;
    /* The batch statistics of each unit's sum, if the pass normalises. */
    float means[HIDDEN_LAYERS][NET_WIDTH];
    float deviations[HIDDEN_LAYERS][NET_WIDTH];
    Units sums[HIDDEN_LAYERS];
    Units active[HIDDEN_LAYERS];
    Units kept[HIDDEN_LAYERS];
    Units gradients[HIDDEN_LAYERS];
} NetPass;

/* Computes the outputs, and the gradients of the loss by them. Returns the mean loss. */
double backprop_forward(NetPass *pass, const Weights *weights);
/* Computes the gradient of the mean loss by every weight. Call it after backprop_forward. */
void backprop_backward(NetPass *pass, const Weights *weights, Weights *gradients);
