#pragma once

/* What the labels of a Prometheus series say: what it measures, and of which task. */

#include <glib.h>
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
    bool is_named;
    bool is_counter;
    char *task;
    char *name;
    char *machine;
    char *part;   /* tells apart series of one task that add up */
    char *pod;    /* the task that is its whole pod, if it is a container; else NULL */
    char *cgroup; /* machine and path; NULL if it names none */
} Meaning;

/* labels maps names to values. given is the role that the user gave the file, which for METRIC_CPU
 * leaves it to the metric's name. */
Meaning labels_meaning(GHashTable *labels, MetricRole given);
void meaning_clear(Meaning *meaning);
