#pragma once

#include <stdbool.h>

/* Keeps the stated risk when forecasts are too sure of themselves: every overload tightens the
 * risk that admission works to, and every calm step gives a little back. It balances when the
 * share of overloaded steps equals the stated risk. Zeroed memory is no correction. */
typedef struct {
    double debt;
} Calibration;

void calibration_observe(Calibration *calibration, bool overloaded, double stated_risk);
double calibration_risk(const Calibration *calibration, double stated_risk);
