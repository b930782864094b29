#pragma once

/* A run of a process that brim watched and did not start. Its CPU time includes its children's. */

#include "base/run.h"

/* Part of the stored format. A judgement: enough to show a run's phases, in under 1 KiB. */
#define MEMORY_CURVE_POINTS 96
/* The kernel's TASK_COMM_LEN. */
#define WATCHED_NAME_BYTES 16
/* Tanno et al. compare memory over the last 5 samples. */
#define RUNNING_PROCESS_SAMPLES 5

typedef struct {
    float cpu_time;
    float bytes;
} MemoryPoint;

/* Resident memory against CPU time, in fixed space: it drops points when it is full. A zeroed
 * struct is an empty curve. */
typedef struct {
    uint32_t count;
    float spacing; /* the least CPU time between points */
    MemoryPoint at[MEMORY_CURVE_POINTS];
} MemoryCurve;

void memory_curve_add(MemoryCurve *curve, MemoryPoint point);
/* The bytes at the point nearest to this CPU time; NAN for an empty curve. */
double memory_curve_at(const MemoryCurve *curve, double cpu_time);

typedef struct {
    Run run;
    int64_t user;
    char name[WATCHED_NAME_BYTES];
    int64_t arguments; /* a hash */
    double started;
    MemoryCurve memory;
    /* The error of the estimate from its offset in a file: the log of the CPU time that it really
     * still took, over that estimate. */
    double offset_miss;
} Watched;

extern const Field watched_fields[];

bool watched_is_sound(const Watched *watched);

/* Runs of one user and name, the latest start first. */
typedef struct {
    const Watched *at;
    size_t count;
} WatchedRuns;

/* A watched process that has not ended. */
typedef struct {
    Watched so_far;
    MemoryPoint latest[RUNNING_PROCESS_SAMPLES]; /* newest first */
    size_t samples;
} RunningProcess;

void running_process_sample(RunningProcess *running, MemoryPoint point);
