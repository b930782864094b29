#pragma once

/* Takes back a bet that has gone wrong: the youngest tasks pause, for as long as they do not fit.
 */

#include "core/sched/params.h"

/* Adds to changes the node's tasks that should pause if they run, or resume if they are paused. */
void pausing_review(const Cluster *cluster, NodeState *node, double now, GPtrArray *changes);
