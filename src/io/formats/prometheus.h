#pragma once

/* Replies of Prometheus's query_range, and for requests also of query. */

#include "io/formats/intake.h"
#include "io/formats/series.h"

/* Adds to all each MetricSeries that is of use. given is as for metric_kind. */
bool prometheus_read(Source *source, MetricRole given, GPtrArray *all, Intake *intake,
                     GError **error);
