#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/fields.h"
#include "base/profile.h"
#include "base/signature.h"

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
    int64_t batch; /* negated for `brim exec`, whose runs have a quota of their own in the store */
    Signature signature;
    int64_t outcome; /* a RunOutcome */
    double ended;
    double request; /* cores; NAN if none was stated */
    double cpu_time;
    double peak_memory;
    double disk_bytes;
    double tasks; /* the most threads that it was seen to have, with its supervisor; or NAN */
    Profile profile;
} Run;

/* The fields of a Run. They also suit a struct that begins with one. */
#define RUN_FIELDS                                                                                 \
    NAMED_FIELD(Run, INTEGER, batch), SIGNATURE_FIELDS(Run), NAMED_FIELD(Run, INTEGER, outcome),   \
        NAMED_FIELD(Run, REAL, ended), NAMED_FIELD(Run, REAL, request),                            \
        NAMED_FIELD(Run, REAL, cpu_time), NAMED_FIELD(Run, REAL, peak_memory),                     \
        NAMED_FIELD(Run, REAL, disk_bytes), FIELD(Run, "seconds", REAL, profile.seconds),          \
        FIELD(Run, "bin_seconds", REAL, profile.bin_seconds),                                      \
        PACKED_FIELD(Run, "core_seconds", profile, profile_bins_layout)

extern const Field run_fields[];

/* Whether a run that was read from a store has valid values. */
bool run_is_sound(const Run *run);

double run_cores(const Run *run);
/* The cores that a job counts as before it is measured: its request, or else 1. */
double run_request(const Run *run);
/* The name of this run in an exported trace, which similar runs share. */
char *run_name(const Run *run);
/* Whether it moves data to or from a disk while it leaves the CPU idle. */
bool run_waits_for_disk(const Run *run);

/* A judgement: enough runs to show their spread, and few enough to follow a change in the job. */
#define MOST_SIMILAR_RUNS 32

/* The runs that are like one job at one level, running ones first and then the newest. */
typedef struct {
    const Run *runs[MOST_SIMILAR_RUNS];
    size_t count;
} SimilarRuns;

size_t similar_runs_count(const SimilarRuns *similar_runs, RunOutcome outcome);
