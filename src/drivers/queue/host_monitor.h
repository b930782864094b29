#pragma once

/* How much of the machine there is, and how much of it other work takes. */

#include <glib.h>

#include "base/batch.h"
#include "base/surroundings.h"
#include "core/risk/risk_controller.h"
#include "core/sched/admission.h"
#include "io/host/machine.h"
#include "io/host/meter.h"

#define ZONE_READINGS 5
/* Below this, other work cannot be told from what the kernel does for brim's own jobs. */
#define MONITOR_NOISE_CORES 0.2

typedef struct HostMonitor HostMonitor;

/* The CPUs that some jobs are confined to, and the cgroups that limit them. */
typedef struct {
    char *affinity;
    cpu_set_t cpus;
    int64_t limits; /* the same for zones that the same cgroups limit */
    Cgroups *cgroups;
    CpuQuota quota;
    Memory memory;   /* within those limits; available includes what the jobs under them hold */
    double resident; /* of those jobs, in the present interval */
    double cores;    /* within the cgroup quota */
    double others;   /* cores that other work uses */
    int rivals;      /* other daemons that wait for these CPUs */
    bool is_wanted;  /* jobs of this daemon do */
    int announcement;
    RiskController calibration;
    Contention contention;
    double recent_overload; /* the share of the latest steps, as a moving average */

    double readings[ZONE_READINGS]; /* of others */
    size_t reading_count;
    double own_cpu_time;   /* since the last reading */
    double quota_cpu_time; /* the same, of all jobs under its limits */
    double step_seconds;
    double step_wall; /* summed over jobs, as is the next */
    double step_unqueued;
    double step_demand; /* core seconds, other work's included */
    double step_miss;   /* core seconds that jobs demanded beyond their forecasts */
} Zone;

HostMonitor *monitor_new(void);
void monitor_destroy(HostMonitor *monitor);
const Machine *monitor_machine(const HostMonitor *monitor);

/* NULL if affinity names no CPU. A zone lives until monitor_rest. */
Zone *monitor_zone(HostMonitor *monitor, const char *affinity, const Surroundings *surroundings);
const GPtrArray *monitor_zones(const HostMonitor *monitor);
/* Forgets the zones and the readings, which go stale while nothing runs. */
void monitor_rest(HostMonitor *monitor);

/* Counts CPU time as brim's own, so that it is not taken for other work. */
void monitor_add_own(HostMonitor *monitor, const Zone *zone, double cpu_time);
void monitor_add_sample(HostMonitor *monitor, const Zone *zone, const Sample *sample,
                        bool background);
void monitor_add_resident(HostMonitor *monitor, const Zone *zone, double bytes);
/* Ends an interval. Every job must have been sampled just before, and its memory added. */
void monitor_read(HostMonitor *monitor);

double monitor_wait_ratio(const HostMonitor *monitor);
double monitor_io_pressure(const HostMonitor *monitor);

/* The running jobs that a zone's cgroup limits do not cover. They count against the machine only.
 */
typedef struct {
    double cores;
    double memory;
    bool has_all_jobs;
} Outside;

/* Leaves other work and the resources to the caller. */
Room monitor_room(const HostMonitor *monitor, const Zone *zone, const Batch *batch,
                  Outside outside);

/* Shows other daemons whether jobs wait for the zone's CPUs. */
void zone_announce(Zone *zone);
