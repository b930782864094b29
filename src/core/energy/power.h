#pragma once

/* Computes a node's watts from its load. */

#include "base/node.h"

bool power_is_known(const PowerCurve *curve);
/* Returns NAN for an unknown curve. Outside its points it extrapolates, but not below 0 watts. */
double power_at(const PowerCurve *curve, double load);
/* The first point that is lower than the one before; NULL if the curve never falls. */
const PowerPoint *power_fall(const PowerCurve *curve);
/* Puts the points in order. */
void power_sort(PowerCurve *curve);

/* The joules that a second of CPU time costs, on a machine that draws these watts with this many
 * cores busy. That is one core's part of the idle power, plus a share of the power above idle. */
double power_price(const Node *node, double watts, double busy);
