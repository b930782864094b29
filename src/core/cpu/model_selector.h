#pragma once

/* Chooses, for one running task, between the empirical forecast and a trained model. Each step
 * scores both, and the task goes by the one that has done better on it. So a model that does not
 * suit the task does no harm. Zeroed memory has seen nothing. */

#include "core/cpu/model.h"

typedef struct {
    double means[2]; /* that each gave for the step that is filling */
    double variances[2];
    double lead; /* the model's, in score */
    unsigned rounds;
    bool has_forecasts;
} ModelSelector;

/* A step has ended, with this mean demand. */
void selector_observe(ModelSelector *selector, double cores);
/* Replaces the forecast, if the model leads. */
void selector_choose(ModelSelector *selector, const UsageModel *model, const UsageWindow *window,
                     Forecast *forecast);
