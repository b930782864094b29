#pragma once

/* The policies of `replay admit`: the published ones, and the scheduler itself. */

#include "core/published/policy.h"
#include "core/sched/scheduler.h"

/* NULL ends it. */
extern const Policy *const policies[];
extern const Policy policy_brim;

double *policy_knob(PolicySetup *setup, Knob knob);

/* A replay sees only the CPU that was served, and starts tasks in their order. */
SchedulerParams replay_params(Forecaster *forecaster, RiskController *controller, double step);
/* Tells the scheduler what came of a node's step. */
void replay_observe(Scheduler *scheduler, NodeState *node, PolicyTasks tasks);
