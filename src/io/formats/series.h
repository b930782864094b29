#pragma once

/* The series of Prometheus replies, and which of them are one and the same. */

#include "io/formats/labels.h"

typedef struct {
    Meaning meaning;
    GArray *points; /* a curve, in cores, CPU seconds or bytes */
} MetricSeries;

/* Takes both. */
MetricSeries *series_new(Meaning meaning, GArray *points);
void series_destroy(void *data);

/* Each series must have a point. Gives tasks that only share a name, in two clusters or on two
 * machines at once, names of their own. Then makes one series, with a settled curve, of the pieces
 * that several replies hold. */
void series_resolve(GPtrArray *all);
