#pragma once

/* Replies of Prometheus's query_range, and for requests also of query. */

#include "formats/metrics.h"

/* given is as for labels_meaning. */
bool prometheus_read(Source *source, MetricRole given, Metrics *metrics, Intake *intake,
                     GError **error);
