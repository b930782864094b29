#pragma once

/* What a task will take, from its own past and from like tasks, running ones included. */

#include "core/sched/params.h"

/* Renews the task's forecast, needs and time. */
void estimate_task(const Cluster *cluster, Task *task, double step);
