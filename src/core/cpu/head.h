#pragma once

/* What a network's outputs mean, and the loss that trains them. */

#include "core/cpu/model_forecast.h"
#include "core/cpu/net.h"

/* The examples that one thread takes at a time. A judgement: enough for efficient matrix products
 * and steady batch statistics. */
#define HEAD_BATCH 256
/* The target for a step after the task has ended. Other targets are its use, in quotas. */
#define HEAD_ENDED (-1.0F)
/* The target at the far horizon of an example that was stored before that horizon came. */
#define HEAD_UNKNOWN (-2.0F)

typedef enum {
    HEAD_SQUARES, /* the mean, by squared error */
    HEAD_VERIN,   /* two atoms and a hump, by likelihood */
    HEAD_BRIM,    /* also endings, bursts and use beyond the quota, by both losses */
} Head;

/* Each row has a value for every example of the batch. */
typedef struct {
    float anchors[HEAD_BATCH]; /* each example's first input */
    float targets[MODEL_FORECAST_HORIZONS][HEAD_BATCH];
    float outputs[NET_WIDTH][HEAD_BATCH];
    float gradients[NET_WIDTH][HEAD_BATCH]; /* of each example's loss */
} LossBatch;

size_t head_outputs(Head head);
/* Whether the output is the scale of a hump. Scales are trained on SPLIT_SCALE. */
bool head_is_scale(Head head, size_t output);
/* Fills in the gradients, and returns the mean loss. */
double head_loss(Head head, LossBatch *batch);
/* Turns one example's outputs into a forecast. anchor is its first input. */
void head_read(Head head, const float *outputs, float anchor, double quota,
               ModelForecast *forecast);
