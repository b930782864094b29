#pragma once

/* How much of the machine there is, and how much of it other work takes. */

#include <glib.h>

#include "base/surroundings.h"
#include "core/sched/scheduler.h"
#include "io/host/machine.h"
#include "io/host/meter.h"

/* Other work is the median of so many readings, so a burst must last three to count. */
#define ZONE_READINGS 5
/* Below this, other work cannot be told from what the kernel does for brim's own jobs. */
#define MONITOR_NOISE_CORES 0.2

typedef struct HostMonitor HostMonitor;

/* The CPUs that some jobs are confined to, and the cgroups that limit them. */
typedef struct {
    Scheduler *scheduler;
    NodeState *node;
    Pool own_pool;
    Pool *pool;         /* the memory within its limits, which is the first such zone's own */
    GPtrArray *foreign; /* the Task of each watched process in it */
    char *affinity;
    cpu_set_t cpus;
    int64_t limits; /* the same for zones that the same cgroups limit */
    Cgroups *cgroups;
    CpuQuota quota;
    Memory memory;      /* within those limits; available includes what the jobs under them hold */
    double resident;    /* of those jobs, in the present interval */
    double free_memory; /* within those limits, when the jobs were last sampled */
    double cores;       /* within the cgroup quota */
    double others;      /* cores that other work uses */
    bool is_wanted;     /* jobs of this daemon do */
    bool has_news;      /* of other work, which the scheduler has yet to hear */
    int announcement;
    double recent_overload; /* the share of the latest steps, as a moving average */

    double readings[ZONE_READINGS]; /* of others */
    size_t reading_count;
    double own_cpu_time;   /* since the last reading */
    double quota_cpu_time; /* the same, of all jobs under its limits */
    double core_seconds;   /* that its jobs demanded since the last reading */
    double demand;         /* in the last interval, other work included */
} Zone;

HostMonitor *monitor_new(Scheduler *scheduler);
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
                        bool gives_way);
void monitor_add_resident(HostMonitor *monitor, const Zone *zone, double bytes);
/* Ends an interval, and returns its seconds. Every job must have been sampled just before, and its
 * memory added. */
double monitor_read(HostMonitor *monitor);

/* Reads the memory alone. That of every job must have been added just before. */
void monitor_read_memory(HostMonitor *monitor);
/* What was free for the zone's jobs then, and whether this share of it has gone since, in any. */
double monitor_free_memory(const HostMonitor *monitor, const Zone *zone);
bool monitor_memory_has_fallen(const HostMonitor *monitor, double share);

double monitor_wait_ratio(const HostMonitor *monitor);
/* The whole machine's memory, processes and counted resources. */
Pool *monitor_pool(HostMonitor *monitor);

void zone_drop_foreign(Zone *zone);
/* Shows other daemons whether jobs wait for the zone's CPUs. */
void zone_announce(Zone *zone);
