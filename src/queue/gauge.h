#pragma once

/* How much of the machine there is, and how much of it other work takes. */

#include <glib.h>

#include "host/machine.h"
#include "host/meter.h"
#include "model/batch.h"
#include "model/surroundings.h"
#include "risk/calibration.h"
#include "sched/admission.h"

#define ZONE_READINGS 5
/* Below this, other work cannot be told from what the kernel does for brim's own jobs. */
#define GAUGE_NOISE_CORES 0.2

typedef struct Gauge Gauge;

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
    Calibration calibration;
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

Gauge *gauge_new(void);
void gauge_destroy(Gauge *gauge);
const Machine *gauge_machine(const Gauge *gauge);

/* NULL if affinity names no CPU. A zone lives until gauge_rest. */
Zone *gauge_zone(Gauge *gauge, const char *affinity, const Surroundings *surroundings);
const GPtrArray *gauge_zones(const Gauge *gauge);
/* Forgets the zones and the readings, which go stale while nothing runs. */
void gauge_rest(Gauge *gauge);

/* Counts CPU time as brim's own, so that it is not taken for other work. */
void gauge_add_own(Gauge *gauge, const Zone *zone, double cpu_time);
void gauge_add_sample(Gauge *gauge, const Zone *zone, const Sample *sample, bool background);
void gauge_add_resident(Gauge *gauge, const Zone *zone, double bytes);
/* Ends an interval. Every job must have been sampled just before, and its memory added. */
void gauge_read(Gauge *gauge);

double gauge_wait_ratio(const Gauge *gauge);
double gauge_io_pressure(const Gauge *gauge);

/* The running jobs that a zone's cgroup limits do not cover. They count against the machine only.
 */
typedef struct {
    double cores;
    double memory;
    bool has_all_jobs;
} Outside;

/* Leaves other work and the resources to the caller. */
Room gauge_room(const Gauge *gauge, const Zone *zone, const Batch *batch, Outside outside);

/* Shows other daemons whether jobs wait for the zone's CPUs. */
void zone_announce(Zone *zone);
