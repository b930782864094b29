#include "queue/gauge.h"

#include <math.h>

#include "host/clock.h"
#include "host/file.h"
#include "host/rivals.h"
#include "model/cpus.h"
#include "model/hash.h"
#include "model/order.h"
#include "usage/demand.h"

#define SMOOTHING_SECONDS 1.0
#define RIVALS_SECONDS 1.0

struct Gauge {
    Machine *machine;
    GPtrArray *zones;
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
    Memory memory; /* available includes what brim's jobs hold */
};

static void zone_destroy(void *data)
{
    Zone *zone = data;
    file_close(&zone->announcement);
    cgroups_destroy(zone->cgroups);
    g_free(zone->affinity);
    g_free(zone);
}

Gauge *gauge_new(void)
{
    Gauge *gauge = g_new0(Gauge, 1);
    gauge->machine = machine_open("");
    gauge->zones = g_ptr_array_new_with_free_func(zone_destroy);
    return gauge;
}

void gauge_destroy(Gauge *gauge)
{
    if (!gauge)
        return;
    g_ptr_array_unref(gauge->zones);
    machine_destroy(gauge->machine);
    g_free(gauge);
}

const Machine *gauge_machine(const Gauge *gauge)
{
    return gauge->machine;
}

const GPtrArray *gauge_zones(const Gauge *gauge)
{
    return gauge->zones;
}

void gauge_rest(Gauge *gauge)
{
    g_ptr_array_set_size(gauge->zones, 0);
}

static void wake(Gauge *gauge)
{
    *gauge = (Gauge){.machine = gauge->machine,
                     .zones = gauge->zones,
                     .read_at = clock_steady(),
                     .daemon_cpu_time = clock_cpu_of(0),
                     .memory = machine_whole_memory(gauge->machine)};
    machine_read_counters(gauge->machine, &gauge->counters);
}

/* Stands in for the first reading. The least of a few glances leaves out passers-by. */
static double guess_others(const Gauge *gauge, const Zone *zone)
{
    double runnable = machine_runnable(gauge->machine);
    for (int glance = 0; glance < 4 && runnable > 0; glance++) {
        g_usleep(500);
        runnable = fmin(runnable, machine_runnable(gauge->machine));
    }
    double online = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        online += !isnan(gauge->counters.idle[cpu]);
    return fmin(floor(runnable * zone->cores / fmax(online, zone->cores)), zone->cores);
}

static void read_memory(const Gauge *gauge, Zone *zone)
{
    zone->memory = cgroups_memory(zone->cgroups, (Memory){gauge->memory.total, INFINITY});
    zone->memory.available += zone->resident;
    zone->resident = 0;
}

Zone *gauge_zone(Gauge *gauge, const char *affinity, const Surroundings *surroundings)
{
    g_autofree char *paths = g_strjoinv("\n", surroundings->limited_by);
    int64_t limits = hash_text(paths);
    for (guint i = 0; i < gauge->zones->len; i++) {
        Zone *zone = gauge->zones->pdata[i];
        if (zone->limits == limits && !g_strcmp0(zone->affinity, affinity))
            return zone;
    }
    cpu_set_t cpus;
    if (!cpus_parse(affinity, &cpus))
        return NULL;
    bool is_first = !gauge->zones->len;
    if (is_first)
        wake(gauge);
    Zone *zone = g_new(Zone, 1);
    *zone = (Zone){.affinity = g_strdup(affinity),
                   .cpus = cpus,
                   .limits = limits,
                   .cgroups = cgroups_open("", surroundings->cgroup),
                   .announcement = -1,
                   .own_cpu_time = is_first ? 0 : NAN};
    zone->quota = cgroups_cpu(zone->cgroups);
    zone->cores = fmin(CPU_COUNT(&cpus), zone->quota.cores);
    read_memory(gauge, zone);
    zone->others = is_first ? guess_others(gauge, zone) : 0;
    /* Claimed before any job starts, so that of two daemons that wake together one gives way. */
    zone->is_wanted = true;
    zone_announce(zone);
    zone->rivals = rivals_count(machine_proc(gauge->machine), &cpus);
    g_ptr_array_add(gauge->zones, zone);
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

static void spread(Gauge *gauge, const Zone *from, double cpu_time, double demand)
{
    for (guint i = 0; i < gauge->zones->len; i++) {
        Zone *zone = gauge->zones->pdata[i];
        double share = share_on(from, zone);
        zone->own_cpu_time += share * cpu_time;
        bool shares_limits = zone->limits == from->limits;
        zone->quota_cpu_time += shares_limits ? cpu_time : 0;
        if (shares_limits || zone->cores >= CPU_COUNT(&zone->cpus))
            zone->step_demand += share * demand;
    }
}

void gauge_add_own(Gauge *gauge, const Zone *zone, double cpu_time)
{
    spread(gauge, zone, fmax(cpu_time, 0), 0);
}

void gauge_add_sample(Gauge *gauge, const Zone *zone, const Sample *sample, bool background)
{
    spread(gauge, zone, sample->cpu_time, background ? 0 : sample->demand * sample->seconds);
    if (!background) {
        gauge->run += sample->run;
        gauge->wait += sample->wait;
    }
}

void gauge_add_resident(Gauge *gauge, const Zone *zone, double bytes)
{
    gauge->resident += bytes;
    for (guint i = 0; i < gauge->zones->len; i++) {
        Zone *other = gauge->zones->pdata[i];
        other->resident += other->limits == zone->limits ? bytes : 0;
    }
}

/* The median of the latest readings, so that a passing burst changes nothing. */
static void add_reading(Zone *zone, double others)
{
    zone->readings[zone->reading_count++ % ZONE_READINGS] = others;
    size_t count = MIN(zone->reading_count, ZONE_READINGS);
    double sorted[ZONE_READINGS];
    qsort(memcpy(sorted, zone->readings, sizeof sorted), count, sizeof *sorted, compare_doubles);
    double median = sorted[(count - 1) / 2];
    zone->others = median < GAUGE_NOISE_CORES ? 0 : median;
}

static void read_zone(const Gauge *gauge, Zone *zone, const Counters *now, double seconds,
                      double daemon_time)
{
    double busy = 0, cpus = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        double idle = now->idle[cpu] - gauge->counters.idle[cpu];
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
    if (!isnan(zone->own_cpu_time))
        add_reading(zone, fmax(on_cpus, in_quota - (quota.cores - zone->cores)));
    zone->quota = quota;
    zone->own_cpu_time = zone->quota_cpu_time = 0;
    zone->step_seconds += seconds;
    zone->step_demand += zone->others * seconds;
}

static void smooth(double *value, double reading, double seconds)
{
    if (isfinite(reading))
        *value += (reading - *value) * fmin(1, seconds / SMOOTHING_SECONDS);
}

void gauge_read(Gauge *gauge)
{
    Counters now;
    machine_read_counters(gauge->machine, &now);
    double time = clock_steady(), seconds = fmax(time - gauge->read_at, 1e-3);
    double daemon_cpu_time = clock_cpu_of(0);
    bool count_rivals = time >= gauge->rivals_counted_at + RIVALS_SECONDS;
    for (guint i = 0; i < gauge->zones->len; i++) {
        Zone *zone = gauge->zones->pdata[i];
        read_zone(gauge, zone, &now, seconds, daemon_cpu_time - gauge->daemon_cpu_time);
        read_memory(gauge, zone);
        /* A daemon with a claim always has one job running, so it shows as other work. */
        if (zone->others == 0 || count_rivals)
            zone->rivals =
                zone->others > 0 ? rivals_count(machine_proc(gauge->machine), &zone->cpus) : 0;
    }
    smooth(&gauge->io_pressure, (now.io_stalled - gauge->counters.io_stalled) / seconds, seconds);
    smooth(&gauge->memory_pressure, (now.memory_stalled - gauge->counters.memory_stalled) / seconds,
           seconds);
    queueing_add(&gauge->queueing, gauge->run, gauge->wait, seconds);
    gauge->memory = machine_whole_memory(gauge->machine);
    gauge->memory.available += gauge->resident;
    gauge->counters = now;
    gauge->read_at = time;
    gauge->rivals_counted_at = count_rivals ? time : gauge->rivals_counted_at;
    gauge->daemon_cpu_time = daemon_cpu_time;
    gauge->resident = gauge->run = gauge->wait = 0;
}

double gauge_wait_ratio(const Gauge *gauge)
{
    return queueing_ratio(&gauge->queueing);
}

double gauge_io_pressure(const Gauge *gauge)
{
    return gauge->io_pressure;
}

Room gauge_room(const Gauge *gauge, const Zone *zone, const Batch *batch, Outside outside)
{
    double leave_mem =
        isnan(batch->leave_mem) ? fmin(0.05 * zone->memory.total, 0x1p30) : batch->leave_mem;
    /* Admission counts every running job, so the limits are widened by those outside them. A job
     * that would be alone under its limits always fits there. */
    double memory = outside.has_all_jobs ? INFINITY : zone->memory.available + outside.memory;
    double cores = outside.has_all_jobs && outside.cores > 0
                       ? CPU_COUNT(&zone->cpus)
                       : fmin(zone->cores + outside.cores, CPU_COUNT(&zone->cpus));
    return (Room){.cores = fmax(0, cores - batch->leave_cpus),
                  .rivals = zone->rivals,
                  .margin = batch->margin,
                  .risk = calibration_risk(&zone->calibration, batch->risk),
                  .togetherness = calibration_togetherness(&zone->calibration, batch->risk),
                  .contention = zone->contention,
                  .memory = fmin(gauge->memory.available, memory) - leave_mem,
                  .memory_pressure = gauge->memory_pressure};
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
