#pragma once

/* The polynomial that Globa et al. fit to a node's watts. */

#include "base/node.h"

/* In watts, at the curve's points. */
typedef struct {
    double rms;
    double worst;
} FitError;

/* Sets the terms by least squares, of a lower degree where there are under four points. The curve
 * must be known. Whether it then goes by them is left to the caller. */
FitError cubic_fit(PowerCurve *curve);
