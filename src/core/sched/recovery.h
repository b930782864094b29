#pragma once

/* Takes back the bet of running more than one task a core, once it has gone wrong. When tasks rise
 * together in CPU or in memory, the youngest give way or pause. The oldest always keeps going. */

#include "core/sched/action.h"
#include "core/sched/params.h"

/* A sample of a task's memory, which returns whether that has grown; and one of a node's demand. */
bool recovery_observe_memory(Task *task, double memory);
void recovery_observe(NodeState *node, double demand);

/* Adds an Action to changes for each foreground task that needs one. Of a background task it only
 * sets paused_for. */
void recovery_review(const Cluster *cluster, NodeState *node, double now, GArray *changes);
