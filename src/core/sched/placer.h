#pragma once

/* brim's choice of a node: the one with the least time^(1 - w) * energy^w to finish the task, among
 * those that can take it within the risk. Both fall with the node's speed, so the task's length
 * need not be known. */

#include "core/sched/params.h"

extern const Placer placer_brim;

/* Where it ranks an empty node for a stream of busy tasks, as a log: the lower the better. */
double placer_brim_cost(const Node *spec, const PlacementRules *rules);
/* The same for one task on a node as it is now. */
double placer_brim_task_cost(const NodeState *node, const Task *task, const PlacementRules *rules);
