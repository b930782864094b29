#pragma once

/* One quantity over time: a GArray of CurvePoint. */

#include <glib.h>

typedef struct {
    double time;
    double value;
} CurvePoint;

GArray *curve_new(void);
/* Leaves out a point that is not finite. */
void curve_add(GArray *curve, double time, double value);
/* Of two CurvePoints, for sorting. */
int curve_compare_times(const void *a, const void *b);
/* Orders the points by time. Of those at one time, the last that was added stays. */
void curve_settle(GArray *curve);
/* Returns a settled curve's latest point at or before time, or else its first. NULL if it is
 * empty. */
const CurvePoint *curve_at(const GArray *curve, double time);
