#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/fields.h"
#include "model/kind.h"
#include "model/profile.h"

/* These numbers are stored. */
typedef enum {
    RUN_GOING,
    RUN_COMPLETE,
    RUN_CUT,    /* failed or was stopped, so its time and memory are lower bounds */
    RUN_KILLED, /* by SIGKILL from outside, which usually means out of memory */
} RunOutcome;

/* What brim measured of one run of a job. The profile's clock leaves out time spent waiting for
 * a CPU, so its length is how long the job takes on a machine with room. */
typedef struct {
    int64_t batch;
    Kind kind;
    int64_t outcome; /* a RunOutcome */
    double ended;
    double request; /* cores; NAN if none was stated */
    double cpu_time;
    double peak_memory;
    double disk_bytes;
    Profile profile;
} Run;

extern const Field run_fields[];

double run_cores(const Run *run);
/* What it counts as while nothing is known. */
double run_request(const Run *run);
/* What traces call it and its like. */
char *run_name(const Run *run);
/* Whether it moves data to or from a disk while it leaves the CPU idle. */
bool run_waits_for_disk(const Run *run);

#define KIN_RUNS 32

/* The runs that are like one job at one level, running ones first and then the newest. */
typedef struct {
    const Run *runs[KIN_RUNS];
    size_t count;
} Kin;

size_t kin_count(const Kin *kin, RunOutcome outcome);
