#pragma once

/* Prometheus series from any number of replies, joined into tasks. */

#include "formats/intake.h"
#include "formats/labels.h"

typedef struct Metrics Metrics;

Metrics *metrics_new(void);
void metrics_destroy(Metrics *metrics);

/* Takes meaning. points is a curve. */
void metrics_add(Metrics *metrics, Meaning meaning, const GArray *points);
bool metrics_finish(Metrics *metrics, Intake *intake, GError **error);
