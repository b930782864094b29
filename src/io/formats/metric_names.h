#pragma once

/* What the name of a Prometheus metric says: what it measures, and in which unit. */

#include <stdbool.h>

typedef enum {
    METRIC_CPU,
    METRIC_REQUEST,
    METRIC_MEMORY,
    METRIC_MEMORY_REQUEST,
    METRIC_ROLES,
} MetricRole;

typedef struct {
    MetricRole role; /* METRIC_ROLES for a metric that brim has no use for */
    double worth;    /* the factor that gives cores, CPU seconds or bytes */
    double none;     /* a value up to this one means that nothing was set */
    bool is_counter;
    int rank; /* where a task has several metrics of one role, only the lowest rank counts */
} MetricKind;

/* name is "" for an expression, and resource is the value of the label "resource". given is the
 * role that the user gave the file. With METRIC_CPU, the name decides the role. */
MetricKind metric_kind(const char *name, const char *resource, MetricRole given);
