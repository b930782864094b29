#pragma once

/* Measures the process tree of one job. */

#include <glib.h>

#include "io/host/record.h"

typedef struct Meter Meter;

/* One interval of a job's life. */
typedef struct {
    double seconds;
    double cpu_time;
    double demand;     /* cores */
    double memory;     /* resident at its end */
    double tasks;      /* threads at its end, with the supervisor */
    double disk_bytes; /* since the job began */
    double run;        /* summed over the threads that were seen */
    double wait;
    bool is_starved; /* it wants a CPU and got none, which the kernel counts only afterwards */
} Sample;

/* What a worker on another node reports of a job. */
typedef struct {
    int64_t job;
    Sample sample;
} JobSample;

/* proc and cgroup_parent (or -1) are borrowed directories. now is on the steady clock. */
Meter *meter_new(int proc, int cgroup_parent, double now);
void meter_destroy(Meter *meter);

/* wait_ratio is the machine's seconds queued for each second run, which stands in for that of
 * processes too brief to be seen. */
Sample meter_sample(Meter *meter, int supervisor, double now, double wait_ratio);
/* The resident bytes alone, which ends no interval. */
double meter_memory(const Meter *meter, int supervisor);
/* Each Thread of the latest sample. */
const GArray *meter_threads(const Meter *meter);
/* The last interval, from the exact totals. sampled_seconds is the sum of those before it. */
Sample meter_finish(const Meter *meter, const Record *record, double sampled_seconds,
                    double wait_ratio);
