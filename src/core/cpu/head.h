#pragma once

/* What a network's outputs mean, and the loss that trains them. */

#include "core/cpu/model_forecast.h"
#include "core/cpu/net.h"

#define HEAD_BATCH 256
/* The target of a step that the task did not live to see. Others are its use, in quotas. */
#define HEAD_ENDED (-1.0F)
/* The far target of an example that did not wait for it. */
#define HEAD_UNKNOWN (-2.0F)

typedef enum {
    HEAD_SQUARES, /* the mean, by squared error */
    HEAD_VERIN,   /* two atoms and a hump, by likelihood */
    HEAD_BRIM,    /* also endings, bursts and use beyond the quota; by both */
} Head;

/* Each row has a value for every example of the batch. */
typedef struct {
    float anchors[HEAD_BATCH]; /* each example's first input */
    float targets[MODEL_FORECAST_HORIZONS][HEAD_BATCH];
    float outputs[NET_WIDTH][HEAD_BATCH];
    float slopes[NET_WIDTH][HEAD_BATCH]; /* of each example's loss */
} LossBatch;

size_t head_outputs(Head head);
/* Whether the output is the scale of a hump, which learns from examples of its own. */
bool head_is_scale(Head head, size_t output);
/* Fills the slopes, and returns the mean loss. */
double head_mark(Head head, LossBatch *loss_batch);
void head_read(Head head, const float *outputs, float anchor, double quota,
               ModelForecast *model_forecast);
