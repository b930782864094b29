#pragma once

#include <stddef.h>

#include "base/mixture.h"

/* A demand that was seen, and how much it counts. */
typedef struct {
    double cores;
    double weight;
} FitPoint;

/* The mixture that describes the points, of which at least one must have weight. The fewer they
 * are, the more room it leaves around them. */
Mixture fit_mixture(const FitPoint *points, size_t count);
