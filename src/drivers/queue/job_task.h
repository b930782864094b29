#pragma once

/* Jobs as the scheduler's tasks, and what the store knows of their like. */

#include "drivers/queue/state.h"

/* What the queue can see and do. */
SchedulerParams job_task_params(Queue *queue);

/* Clear its task with task_clear. */
void job_task_init(JobTask *own, Group *group, const Job *job);
/* For one that has not started. */
void job_task_move(JobTask *to, JobTask *from);
