#pragma once

#include <sched.h>

#include "base/batch.h"
#include "core/cpu/forecast.h"
#include "core/sched/contention.h"
#include "core/sched/verdict.h"

/* What a job takes from the machine. */
typedef struct {
    int64_t job;
    Forecast forecast;
    double cores;          /* its mean in the next step */
    const cpu_set_t *cpus; /* where it may run; NULL for anywhere */
    double memory;         /* a high bound on its peak */
    int16_t resources[RESOURCE_KINDS];
    double seconds;  /* still to run; INFINITY if unknown */
    bool background; /* gives way, so other jobs do not count its CPU */
    bool stopped;    /* uses no CPU, but keeps the rest */
    bool foreign;    /* a watched process, of which only the CPU and the end count */
    int64_t passed;  /* the job that it overtook by promising to end first, or 0 */
} Load;

typedef struct {
    const Load **at;
    size_t count;
} Loads;

/* What the machine offers to all of brim's jobs, running ones included. */
typedef struct {
    double cores;
    double others; /* cores that other work uses, beside the foreign loads */
    int rivals;    /* other daemons that have jobs waiting for these cores */
    double margin; /* overload is demand more than this share above cores */
    double risk;
    double burst_headroom; /* of the jobs' bursts, as calibration has it */
    Contention contention;
    double memory;
    double memory_pressure; /* the share of time that something stalled on memory */
    int16_t resources[RESOURCE_KINDS];
} Room;

/* Whether candidate may start beside the running jobs. Alone, it always may. */
Verdict admission_check(const Room *room, Loads running, const Load *candidate);

/* The probability of overload with candidate added, at the worst horizon that it affects. */
double admission_risk(const Room *room, Loads running, const Load *candidate);
/* Whether the CPU has room for it, memory and resources aside. */
Verdict admission_check_cpu(const Room *room, Loads running, const Load *candidate);

/* The expected demand of the running jobs that candidate competes with, and of all other work. */
double admission_busy(Loads running, const Load *candidate);
double admission_others(const Room *room, Loads running);
/* Its expected demand in the next step. */
double load_cores(const Load *load);
