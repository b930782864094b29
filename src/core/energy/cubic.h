#pragma once

/* The polynomial that Globa et al. fit to a node's watts. */

#include "base/node.h"

/* In watts, at the curve's points. */
typedef struct {
    double rms;
    double worst;
} FitError;

/* Sets the curve's terms by least squares, with a lower degree if it has under four points. The
 * curve must be known. It does not set is_cubic. */
FitError cubic_fit(PowerCurve *curve);
