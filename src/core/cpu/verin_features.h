#pragma once

/* The inputs of Verin's predictors (MIPT, 2017). CPU use is in requests. */

#include "core/cpu/group_stats.h"

/* Room for verin_all, which has 9 inputs for CPU and for each of TRACE_SERIES, and 2 more. */
#define NET_MOST_INPUTS 128
/* The latest values that Verin's window predictor and his features use. */
#define VERIN_WINDOW 5

/* Fills row with a task's features and returns their number, which depends only on the number of
 * series. quota gets the cores that count as a use of 1. */
typedef size_t Describer(const UsageWindow *window, const GroupStats *group_stats, float *row,
                         double *quota);

Describer verin_last_5;
Describer verin_last_16;
/* The latest value of every series. */
Describer verin_latest;
/* The request, the age, and for every series its last 5 values, mean, two moving averages and
 * fairness index. */
Describer verin_all;
