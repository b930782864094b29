#pragma once

/* Predicts a program's earlier runs again, each from those before it, to find how wide its ranges
 * must be. */

#include "core/runtime/remaining.h"

/* The tail for remaining_predict with which nine ranges in ten would have held. */
double backtest_tail(const Learner *learner, const Watched *process, WatchedRuns runs);
