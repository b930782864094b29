#pragma once

/* A simulated machine. In each step it shares its cores by max-min fairness, weighted by request,
 * and each task advances by the part of its demand that was served. */

#include "core/published/policy.h"
#include "drivers/learn/playback.h"

typedef struct {
    Resident resident; /* first, so that a pointer to it is one to the guest */
    const TraceTask *task;
    double progress; /* in rows */
} Guest;

typedef struct {
    const Trace *trace;
    const SeriesSet *series;
    double cores;
    double speed;      /* rows a step */
    GPtrArray *guests; /* in order of start */
} SimulatedHost;

Guest *guest_new(const Trace *trace, const TraceTask *task);
void guest_destroy(void *guest);

SimulatedHost host_new(const Trace *trace, const SeriesSet *series, double cores);
void host_clear(SimulatedHost *host);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SimulatedHost, host_clear)

Residents host_residents(const SimulatedHost *host);
/* Returns the demand, and tells each resident what it got. */
double host_run_step(SimulatedHost *host);
bool host_is_overloaded(const SimulatedHost *host, double demand);
void host_drop_ended(SimulatedHost *host);
