#pragma once

/* Pausing by forecast, for background tasks and where any task may be paused: the youngest pause,
 * for as long as they do not fit. */

#include "core/sched/action.h"
#include "core/sched/params.h"

/* Adds an Action to changes for each of the node's tasks that should pause or resume. */
void pausing_review(const Cluster *cluster, NodeState *node, double now, GArray *changes);
