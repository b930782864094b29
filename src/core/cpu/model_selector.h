#pragma once

/* A running job has two forecasters: the one that goes by like jobs and its own samples, and a
 * trained model. Each step scores both, and the job goes by the one that has done better on it.
 * So a model that does not suit the job does no harm. Zeroed memory has seen nothing. */

#include "core/cpu/model.h"

typedef struct {
    UsageWindow track;
    bool is_posed; /* both have forecast the step that is filling */
    double means[2];
    double variances[2];
    size_t rounds;
    double lead; /* the model's */
} ModelSelector;

/* A step has ended, with this mean demand. */
void selector_observe(ModelSelector *selector, double cores);
/* Replaces the forecast, if the model leads. The track needs its name and request by now. */
void selector_choose(ModelSelector *selector, const UsageModel *model, const Trail *trail,
                     Forecast *forecast);
