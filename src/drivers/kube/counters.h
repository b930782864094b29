#pragma once

/* Turns counters of CPU time into cores, from one round of readings to the next. A counter that a
 * round lacks is forgotten, so no mean spans a gap. */

#include "drivers/kube/usage.h"

/* Numbers that are not known are NAN. */
typedef struct {
    /* Names the counter. A container has several if it is scraped twice, or has just restarted. */
    const char *series;
    const char *node; /* these four are as in KubeSample */
    const char *namespace;
    const char *pod;
    const char *container;
    double time; /* a reading without one is left out */
    double cpu_seconds;
    double started; /* when the counter was 0 */
    double memory;
} CounterReading;

/* A container's first reading gives a mean if it started at most this many seconds before the
 * round's step. A judgement: a mean over longer says little of the present. */
#define COUNTERS_YOUNG_SECONDS 300

typedef struct Counters Counters;

/* step is the seconds between rounds of history, whose memory is the peak of a step. It is 0 for
 * readings of the present. */
Counters *counters_new(double step);
void counters_destroy(Counters *counters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counters, counters_destroy)

void counters_add(Counters *counters, const CounterReading *reading);
/* Ends the round, and gives its samples. */
KubeUsage *counters_take(Counters *counters);
