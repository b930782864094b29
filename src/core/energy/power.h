#pragma once

/* Watts from load. */

#include "base/node.h"

bool power_is_known(const PowerCurve *curve);
/* NAN for an unknown curve. Beyond its points the nearest line goes on, down to 0 watts. */
double power_at(const PowerCurve *curve, double load);
/* The first point that is lower than the one before; NULL if the curve never falls. */
const PowerPoint *power_fall(const PowerCurve *curve);
/* Puts the points in order. */
void power_sort(PowerCurve *curve);

/* What a second of CPU time costs, in joules, on a machine that draws these watts with so many
 * cores busy. It pays for its core's part of the idle power, and its share of the rest. */
double power_price(const Node *node, double watts, double busy);
