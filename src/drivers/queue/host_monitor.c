#include "drivers/queue/host_monitor.h"

#include <math.h>

#include "base/cpus.h"
#include "base/hash.h"
#include "base/order.h"
#include "core/cpu/demand.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/niced.h"
#include "io/host/rivals.h"

/* Pressure is smoothed, and other daemons are counted, over the shortest step. */
#define SMOOTHING_SECONDS 1.0
#define RIVALS_SECONDS 1.0
/* Jobs that wait for a CPU more than this share of their running time mostly wait for each other.
 * It is a judgement: a few times the margin of overload. */
#define MOST_WAIT_RATIO 0.25
/* Finding niced work means reading every process. It waits so many times as long as it took, and at
 * least so many seconds, so that it costs 2% of a core at most. */
#define NICED_THRIFT 50
#define NICED_SECONDS 0.2

struct HostMonitor {
    Machine *machine;
    Scheduler *scheduler;
    GPtrArray *zones;
    Pool pool;
    Counters counters;
    double read_at;
    double rivals_counted_at;
    double daemon_cpu_time;
    double resident;
    double run; /* seconds of threads running and queueing, in this interval */
    double wait;

    Queueing queueing;
    double io_pressure;
    double memory_pressure;
    NicedLoad niced;
    double niced_due;
    double free_memory;
    Memory memory; /* available includes what brim's jobs hold */
};

void zone_drop_foreign(Zone *zone)
{
    for (guint i = 0; i < zone->foreign->len; i++)
        scheduler_remove(zone->scheduler, zone->foreign->pdata[i]);
    g_ptr_array_set_size(zone->foreign, 0);
}

static void zone_destroy(void *data)
{
    Zone *zone = data;
    zone_drop_foreign(zone);
    g_ptr_array_unref(zone->foreign);
    scheduler_remove_node(zone->scheduler, zone->node);
    file_close(&zone->announcement);
    cgroups_destroy(zone->cgroups);
    g_free(zone->affinity);
    g_free(zone);
}

HostMonitor *monitor_new(Scheduler *scheduler)
{
    HostMonitor *monitor = g_new0(HostMonitor, 1);
    monitor->scheduler = scheduler;
    monitor->machine = machine_open("");
    monitor->zones = g_ptr_array_new_with_free_func(zone_destroy);
    return monitor;
}

void monitor_destroy(HostMonitor *monitor)
{
    if (!monitor)
        return;
    g_ptr_array_unref(monitor->zones);
    niced_clear(&monitor->niced);
    machine_destroy(monitor->machine);
    g_free(monitor);
}

const Machine *monitor_machine(const HostMonitor *monitor)
{
    return monitor->machine;
}

const GPtrArray *monitor_zones(const HostMonitor *monitor)
{
    return monitor->zones;
}

void monitor_rest(HostMonitor *monitor)
{
    g_ptr_array_set_size(monitor->zones, 0);
    niced_clear(&monitor->niced);
}

static void wake(HostMonitor *monitor)
{
    *monitor = (HostMonitor){.machine = monitor->machine,
                             .scheduler = monitor->scheduler,
                             .zones = monitor->zones,
                             .pool = pool_new(),
                             .read_at = clock_steady(),
                             .daemon_cpu_time = clock_cpu_of(0),
                             .memory = machine_whole_memory(monitor->machine)};
    machine_read_counters(monitor->machine, &monitor->counters);
    monitor->pool.capacity[RESOURCE_MEMORY] = monitor->free_memory = monitor->memory.available;
}

/* The part of some other work on the zone's CPUs that is niced. */
static double niced_part(HostMonitor *monitor, const Zone *zone, double others)
{
    if (others < MONITOR_NOISE_CORES)
        return 0;
    double now = clock_steady(), cpu_time = clock_cpu_of(0), cores = 0;
    if (now >= monitor->niced_due) {
        niced_read(&monitor->niced, machine_proc(monitor->machine), now);
        monitor->niced_due = now + fmax(NICED_SECONDS, NICED_THRIFT * (clock_cpu_of(0) - cpu_time));
    }
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        cores += CPU_ISSET(cpu, &zone->cpus) ? monitor->niced.cores[cpu] : 0;
    return fmin(cores, others);
}

/* Stands in for the first reading. The least of a few glances leaves out passers-by. */
static double guess_others(HostMonitor *monitor, const Zone *zone)
{
    double runnable = machine_runnable(monitor->machine);
    for (int glance = 0; glance < 4 && runnable > 0; glance++) {
        g_usleep(500);
        runnable = fmin(runnable, machine_runnable(monitor->machine));
    }
    double online = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        online += !isnan(monitor->counters.idle[cpu]);
    double others = fmin(floor(runnable * zone->cores / fmax(online, zone->cores)), zone->cores);
    return round(others - niced_part(monitor, zone, others));
}

static void read_memory(const HostMonitor *monitor, Zone *zone)
{
    zone->memory = cgroups_memory(zone->cgroups, (Memory){monitor->memory.total, INFINITY});
    zone->free_memory = zone->memory.available;
    zone->memory.available += zone->resident;
    zone->resident = 0;
    zone->pool->capacity[RESOURCE_MEMORY] = zone->memory.available;
}

Zone *monitor_zone(HostMonitor *monitor, const char *affinity, const Surroundings *surroundings)
{
    g_autofree char *paths = g_strjoinv("\n", surroundings->limited_by);
    int64_t limits = hash_text(paths);
    Pool *pool = NULL;
    for (guint i = 0; i < monitor->zones->len; i++) {
        Zone *zone = monitor->zones->pdata[i];
        if (zone->limits == limits && !g_strcmp0(zone->affinity, affinity))
            return zone;
        pool = zone->limits == limits ? zone->pool : pool;
    }
    cpu_set_t cpus;
    if (!cpus_parse(affinity, &cpus))
        return NULL;
    bool is_first = !monitor->zones->len;
    if (is_first)
        wake(monitor);
    Zone *zone = g_new(Zone, 1);
    *zone = (Zone){.scheduler = monitor->scheduler,
                   .own_pool = pool_new(),
                   .pool = pool ? pool : &zone->own_pool,
                   .foreign = g_ptr_array_new_with_free_func(g_free),
                   .has_news = true,
                   .affinity = g_strdup(affinity),
                   .cpus = cpus,
                   .limits = limits,
                   .cgroups = cgroups_open("", surroundings->cgroup),
                   .announcement = -1,
                   .own_cpu_time = is_first ? 0 : NAN};
    zone->quota = cgroups_cpu(zone->cgroups);
    zone->cores = fmin(CPU_COUNT(&cpus), zone->quota.cores);
    zone->node =
        scheduler_add_node(monitor->scheduler, node_new(zone->cores, NULL, &zone->cpus, limits));
    if (pool) {
        zone->memory = cgroups_memory(zone->cgroups, monitor->memory);
        zone->free_memory = zone->memory.available;
    } else {
        read_memory(monitor, zone);
    }
    zone->others = is_first ? guess_others(monitor, zone) : 0;
    /* Claimed before any job starts, so that of two daemons that wake together one gives way. */
    zone->is_wanted = true;
    zone_announce(zone);
    zone->node->rivals = rivals_count(machine_proc(monitor->machine), &cpus);
    g_ptr_array_add(monitor->zones, zone);
    return zone;
}

/* The part of work confined to from that falls on the CPUs of to. */
static double share_on(const Zone *from, const Zone *to)
{
    if (from == to)
        return 1;
    cpu_set_t both;
    CPU_AND(&both, &from->cpus, &to->cpus);
    return (double)CPU_COUNT(&both) / CPU_COUNT(&from->cpus);
}

static void spread(HostMonitor *monitor, const Zone *from, double cpu_time, double demand)
{
    for (guint i = 0; i < monitor->zones->len; i++) {
        Zone *zone = monitor->zones->pdata[i];
        double share = share_on(from, zone);
        zone->own_cpu_time += share * cpu_time;
        bool shares_limits = zone->limits == from->limits;
        zone->quota_cpu_time += shares_limits ? cpu_time : 0;
        if (shares_limits || zone->cores >= CPU_COUNT(&zone->cpus))
            zone->core_seconds += share * demand;
    }
}

void monitor_add_own(HostMonitor *monitor, const Zone *zone, double cpu_time)
{
    spread(monitor, zone, fmax(cpu_time, 0), 0);
}

void monitor_add_sample(HostMonitor *monitor, const Zone *zone, const Sample *sample,
                        bool gives_way)
{
    spread(monitor, zone, sample->cpu_time, gives_way ? 0 : sample->demand * sample->seconds);
    if (!gives_way) {
        monitor->run += sample->run;
        monitor->wait += sample->wait;
    }
}

void monitor_add_resident(HostMonitor *monitor, const Zone *zone, double bytes)
{
    monitor->resident += bytes;
    for (guint i = 0; i < monitor->zones->len; i++) {
        Zone *other = monitor->zones->pdata[i];
        other->resident += other->limits == zone->limits ? bytes : 0;
    }
}

/* The median of the latest readings, so that a passing burst changes nothing. */
static void add_reading(Zone *zone, double others, double wait_ratio)
{
    zone->readings[zone->reading_count++ % ZONE_READINGS] = others;
    size_t count = MIN(zone->reading_count, ZONE_READINGS);
    double sorted[ZONE_READINGS];
    qsort(memcpy(sorted, zone->readings, sizeof sorted), count, sizeof *sorted, compare_doubles);
    double median = sorted[(count - 1) / 2];
    /* Other work queues for the CPUs as the jobs do, so it wants more than it gets. Going by what
     * it gets would let the jobs squeeze it further at each reading. */
    zone->others =
        median < MONITOR_NOISE_CORES ? 0 : median * (1 + fmin(wait_ratio, MOST_WAIT_RATIO));
}

static void read_zone(HostMonitor *monitor, Zone *zone, const Counters *now, double seconds,
                      double daemon_time)
{
    double busy = 0, cpus = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        double idle = now->idle[cpu] - monitor->counters.idle[cpu];
        if (CPU_ISSET(cpu, &zone->cpus) && !isnan(idle)) {
            busy += seconds - idle;
            cpus++;
        }
    }
    cpus = cpus > 0 ? cpus : CPU_COUNT(&zone->cpus);
    CpuQuota quota = cgroups_cpu(zone->cgroups);
    zone->cores = fmin(cpus, quota.cores);
    /* Under a quota, work on other CPUs matters only if it shares the quota. */
    double on_cpus = (busy - zone->own_cpu_time - daemon_time) / seconds - (cpus - zone->cores);
    double in_quota = quota.cpu_time - zone->quota.cpu_time;
    in_quota = (in_quota - zone->quota_cpu_time - daemon_time) / seconds;
    double others = fmax(on_cpus, in_quota - (quota.cores - zone->cores));
    if (!isnan(zone->own_cpu_time)) {
        others -= niced_part(monitor, zone, others);
        add_reading(zone, others, monitor_wait_ratio(monitor));
        zone->node->idle = zone->cores - fmax(others, 0) - zone->own_cpu_time / seconds;
    }
    zone->quota = quota;
    zone->own_cpu_time = zone->quota_cpu_time = 0;
    zone->demand = zone->core_seconds / seconds + zone->others;
    zone->core_seconds = 0;
    zone->node->cores = zone->cores;
    zone->node->io_pressure = monitor->io_pressure;
    zone->node->memory_pressure = monitor->memory_pressure;
    zone->has_news = true;
}

static void smooth(double *value, double reading, double seconds)
{
    if (isfinite(reading))
        *value += (reading - *value) * fmin(1, seconds / SMOOTHING_SECONDS);
}

double monitor_read(HostMonitor *monitor)
{
    Counters now;
    machine_read_counters(monitor->machine, &now);
    double time = clock_steady(), seconds = fmax(time - monitor->read_at, 1e-3);
    double daemon_cpu_time = clock_cpu_of(0);
    smooth(&monitor->io_pressure, (now.io_stalled - monitor->counters.io_stalled) / seconds,
           seconds);
    smooth(&monitor->memory_pressure,
           (now.memory_stalled - monitor->counters.memory_stalled) / seconds, seconds);
    bool count_rivals = time >= monitor->rivals_counted_at + RIVALS_SECONDS;
    for (guint i = 0; i < monitor->zones->len; i++) {
        Zone *zone = monitor->zones->pdata[i];
        read_zone(monitor, zone, &now, seconds, daemon_cpu_time - monitor->daemon_cpu_time);
        /* A daemon with a claim always has one job running, so it shows as other work. */
        if (zone->others == 0 || count_rivals)
            zone->node->rivals =
                zone->others > 0 ? rivals_count(machine_proc(monitor->machine), &zone->cpus) : 0;
    }
    queueing_add(&monitor->queueing, monitor->run, monitor->wait, seconds);
    monitor_read_memory(monitor);
    monitor->counters = now;
    monitor->read_at = time;
    monitor->rivals_counted_at = count_rivals ? time : monitor->rivals_counted_at;
    monitor->daemon_cpu_time = daemon_cpu_time;
    monitor->run = monitor->wait = 0;
    return seconds;
}

void monitor_read_memory(HostMonitor *monitor)
{
    for (guint i = 0; i < monitor->zones->len; i++)
        read_memory(monitor, monitor->zones->pdata[i]);
    monitor->memory = machine_whole_memory(monitor->machine);
    monitor->free_memory = monitor->memory.available;
    monitor->memory.available += monitor->resident;
    monitor->resident = 0;
    monitor->pool.capacity[RESOURCE_MEMORY] = monitor->memory.available;
}

double monitor_free_memory(const HostMonitor *monitor, const Zone *zone)
{
    return fmin(zone->free_memory, monitor->free_memory);
}

bool monitor_memory_has_fallen(const HostMonitor *monitor, double share)
{
    Memory whole = machine_whole_memory(monitor->machine);
    for (guint i = 0; i < monitor->zones->len; i++) {
        const Zone *zone = monitor->zones->pdata[i];
        if (cgroups_memory(zone->cgroups, whole).available <
            (1 - share) * monitor_free_memory(monitor, zone))
            return true;
    }
    return false;
}

double monitor_wait_ratio(const HostMonitor *monitor)
{
    return queueing_ratio(&monitor->queueing);
}

Pool *monitor_pool(HostMonitor *monitor)
{
    return &monitor->pool;
}

void zone_announce(Zone *zone)
{
    if (zone->is_wanted && zone->announcement < 0) {
        zone->announcement = rivals_announce(&zone->cpus);
    } else if (!zone->is_wanted) {
        file_close(&zone->announcement);
        zone->announcement = -1;
    }
}
