#pragma once

/* Makes a Trace of samples that come in any order and at any intervals. */

#include <stdbool.h>

#include "base/trace.h"

/* A judgement: this many samples take several gigabytes, so more is refused with a message. */
#define COLLECTOR_MOST_SAMPLES 50000000
/* Five minutes, the step of Google's traces and of Verin's thesis. */
#define COLLECTOR_USUAL_STEP 300.0

typedef struct {
    const char *task;
    const char *name; /* this and machine may be NULL; a task keeps those of its earliest sample */
    const char *machine;
    double time;
    double weight; /* in the mean of its step */
    double cpu;
    double request;
    double series[TRACE_SERIES];
} UsageSample;

typedef struct Collector Collector;

/* Returns a sample of weight 1 whose values are all unknown. */
UsageSample usage_sample_blank(void);

Collector *collector_new(void);
void collector_destroy(Collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Collector, collector_destroy)

/* Returns the index of this series in a sample, or -1 if there is no room for another. There is
 * always room for memory, its request and the deadline. */
int collector_series(Collector *collector, const char *name);
/* time, cpu and request must be finite. False at the limit. */
bool collector_add(Collector *collector, const UsageSample *sample);
size_t collector_count(const Collector *collector);

/* Call it once, after at least one sample. The trace's step is the usual interval between a task's
 * samples, or least_step if that is longer. */
Trace *collector_finish(Collector *collector, double least_step);
