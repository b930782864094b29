#pragma once

/* Least squares with a penalty on the standardised weights, for each horizon. */

#include "core/cpu/examples.h"

typedef struct {
    size_t inputs;
    double weights[FORECAST_HORIZONS][NET_MOST_INPUTS];
    double bias[FORECAST_HORIZONS];
} Ridge;

/* The penalty is per example, and must be above 0. There must be at least one example. */
void ridge_fit(Ridge *ridge, const Examples *examples, double penalty);

/* It is here so that a program that only forecasts need not link the fitting, and BLAS with it. */
static inline double ridge_apply(const Ridge *ridge, const float *inputs, size_t horizon)
{
    double sum = ridge->bias[horizon];
    for (size_t input = 0; input < ridge->inputs; input++)
        sum += ridge->weights[horizon][input] * inputs[input];
    return sum;
}
