#pragma once

/* The one scheduler, which the queue, the replays, Slurm and the API all drive. It does no I/O and
 * reads no clock: a driver tells it what has happened, and carries out what it answers.
 *
 *                  scheduler_start                ACTION_PAUSE
 *     WAITING ----------------------> RUNNING <----------------> PAUSED
 *                                       ^  |      ACTION_RESUME    |
 *                     scheduler_suspend |  v                       |
 *                                     SUSPENDED <------------------+
 *
 * scheduler_end and scheduler_remove take a task out, from any state but the first. Waiting tasks
 * stay with the driver, which may have a million, and shows the front of them at each decision. */

#include "core/sched/action.h"
#include "core/sched/params.h"

typedef struct Scheduler Scheduler;

Scheduler *scheduler_new(const SchedulerParams *params);
/* The driver still owns the tasks. */
void scheduler_destroy(Scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_destroy)
const Cluster *scheduler_cluster(const Scheduler *scheduler);
/* The seconds in a step, and those after which running tasks should be sampled again. */
double scheduler_step(const Scheduler *scheduler);
double scheduler_sample_period(const Scheduler *scheduler);

/* It takes the node over. */
NodeState *scheduler_add_node(Scheduler *scheduler, NodeState *node);
/* Destroys a node that has no tasks. */
void scheduler_remove_node(Scheduler *scheduler, NodeState *node);

void scheduler_start(Scheduler *scheduler, double now, Task *task, NodeState *node);
void scheduler_suspend(Scheduler *scheduler, Task *task, bool is_suspended);
/* Says that a task waits for others. Waiting for its memory would then be a deadlock. */
void scheduler_block(Scheduler *scheduler, Task *task, bool is_blocked);
/* Says that a blocked and suspended task has its work done by the tasks that it waits for. */
void scheduler_delegate(Scheduler *scheduler, Task *task, bool delegates);
/* What the like of a task that is about to end have done, for the driver's Ramp. */
RampSample scheduler_ramp_sample(Scheduler *scheduler, double now, const Task *task);
/* The first learns that the task has ended, and the second learns nothing. */
void scheduler_end(Scheduler *scheduler, Task *task);
void scheduler_remove(Scheduler *scheduler, Task *task);

/* One interval of a task that was not paused. */
typedef struct {
    double seconds;
    double unqueued; /* the seconds that its work would have taken with no wait for a CPU */
    double cores;
    const float *series; /* its other measures, or NULL */
} TaskSample;

typedef struct {
    const Limits *limits; /* of the youngest foreground task; NULL if none ran */
    double demand;
    bool is_overloaded;
    bool is_plain; /* at most one task a core ran, and nothing else, which is never overload */
} StepResult;

void scheduler_observe_task(Scheduler *scheduler, Task *task, TaskSample sample);
/* The bytes that a task holds, whether it runs or not. */
void scheduler_observe_memory(Scheduler *scheduler, Task *task, double bytes);
/* One interval of a node, after its tasks' samples. demand is in cores, other work's included.
 * True if that ended a step, which it then describes in result, unless that is NULL. */
bool scheduler_observe(Scheduler *scheduler, NodeState *node, double seconds, double demand,
                       StepResult *result);

/* The next thing to do. Ask again until there is none. Each waiting task that it looks at gets its
 * verdict. */
Action scheduler_decide(Scheduler *scheduler, double now, Tasks waiting);
/* Gives every waiting task its verdict, and changes nothing else. */
void scheduler_judge(Scheduler *scheduler, double now, Tasks waiting);
/* Whether one task could start on a node now, whoever else waits. */
Verdict scheduler_check(Scheduler *scheduler, double now, NodeState *node, Task *task);

/* The three above do these by themselves. The first renews the estimates of running tasks that
 * have news, and the second that of a waiting one. */
void scheduler_refresh(Scheduler *scheduler, double now);
void scheduler_estimate(Scheduler *scheduler, double now, Task *task);
