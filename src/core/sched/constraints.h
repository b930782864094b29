#pragma once

/* Whether a task may start on a node: an ordered table of constraints, each with its verdict. */

#include "core/sched/params.h"

/* The first that holds it. */
Verdict constraints_check(const Cluster *cluster, NodeState *node, const Task *task);
/* Whether the ends of other tasks would lift the hold, so that a reservation is of use. */
bool hold_earns_reservation(Hold hold);

/* The probability of overload with the task added, at the worst horizon that it affects. */
double constraints_risk(const Cluster *cluster, NodeState *node, const Task *task);
/* The most that the probability may be. */
double constraints_step_risk(const Cluster *cluster, const Limits *limits);
/* The cores that would be spare once it had started; below 0 for those that are missing. */
double constraints_spare_cores(const Cluster *cluster, NodeState *node, const Task *task);
Threshold constraints_threshold(const Cluster *cluster, const NodeState *node,
                                const Limits *limits);
/* How many such tasks start whatever the risk, because nobody else's work needs protecting. */
double constraints_filled_tasks(const NodeState *node, const Task *task);
/* Tasks that together demand less than this leave a node as good as empty. */
double constraints_negligible_cores(const NodeState *node);
