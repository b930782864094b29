#pragma once

/* Prometheus series from any number of replies, joined into tasks. */

#include "io/formats/intake.h"
#include "io/formats/series.h"

/* Offers the samples of the tasks in all, which holds MetricSeries that each have a point. */
bool metrics_finish(GPtrArray *all, Intake *intake, GError **error);
