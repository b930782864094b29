#pragma once

/* A simulated machine. In each step it shares its cores by max-min fairness, weighted by request,
 * and each task advances by the part of its demand that was served. */

#include "core/published/policy.h"
#include "drivers/learn/playback.h"

typedef struct {
    PolicyTask seen; /* first, so that a pointer to it is one to this */
    const TraceTask *traced;
    double progress; /* in rows */
} SimulatedTask;

typedef struct {
    const Trace *trace;
    const SeriesSet *series;
    double cores;
    double speed;     /* rows a step */
    GPtrArray *tasks; /* in order of start */
} SimulatedHost;

/* Its id is its place in the trace, from 1. */
SimulatedTask *simulated_task_new(const Trace *trace, const TraceTask *task);
void simulated_task_destroy(void *data);

SimulatedHost host_new(const Trace *trace, const SeriesSet *series, double cores);
void host_clear(SimulatedHost *host);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SimulatedHost, host_clear)

PolicyTasks host_tasks(const SimulatedHost *host);
/* Returns the demand, and tells each task what it got. A paused one neither demands nor advances.
 */
double host_run_step(SimulatedHost *host);
bool host_is_overloaded(const SimulatedHost *host, double demand);
void host_drop_ended(SimulatedHost *host);
