#pragma once

/* The inputs of Verin's predictors (MIPT, 2017). CPU use is in requests. */

#include "core/cpu/group_stats.h"

#define NET_MOST_INPUTS 128

/* Fills row and returns how much of it, which is the same for all tracks with as many series.
 * quota gets the cores that count as 1. */
typedef size_t Describer(const UsageWindow *track, const GroupStats *group_stats, float *row,
                         double *quota);

Describer verin_last_5;
Describer verin_last_16;
/* The latest value of every series. */
Describer verin_latest;
/* The request, the age, and for every series its last 5 values, mean, two moving averages and
 * fairness index. */
Describer verin_all;
