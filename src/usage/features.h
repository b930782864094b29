#pragma once

/* The inputs of Verin's predictors (MIPT, 2017). CPU use is in requests. */

#include "usage/lineage.h"

#define FEATURES_MOST 128

/* Fills row and returns how much of it, which is the same for all tracks with as many series.
 * quota gets the cores that count as 1. */
typedef size_t Describer(const Track *track, const Lineage *lineage, float *row, double *quota);

Describer features_last_5;
Describer features_last_16;
/* The latest value of every series. */
Describer features_latest;
/* The request, the age, and for every series its last 5 values, mean, two moving averages and
 * fairness index. */
Describer features_all;
