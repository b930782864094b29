#pragma once

/* How well a running process's memory has followed an earlier run's, over all of its life. */

#include "base/watched.h"

typedef struct {
    double error;    /* as a share of its memory; NAN if either curve is empty */
    double slowness; /* the CPU time that it takes for each second of the run's */
} CurveMatch;

/* With finds_pace, it may be going through the same curve somewhat faster or slower. */
CurveMatch curve_match(const MemoryCurve *own, const MemoryCurve *run, bool finds_pace);
