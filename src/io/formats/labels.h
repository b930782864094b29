#pragma once

/* What the labels of a Prometheus series say: what it measures, and of which task. */

#include <glib.h>

#include "io/formats/metric_names.h"

typedef struct {
    MetricKind kind;
    char *metric;  /* its name; "" for an expression */
    char *cluster; /* "" if it names none */
    char *task;
    char *name;
    char *machine;
    char *part;   /* tells apart series of one task that add up */
    char *pod;    /* the task that is its whole pod, if it is a container; else NULL */
    char *cgroup; /* machine and path; NULL if it names none */
    int distance; /* of one metric's series for a task, only those with the lowest distance count */
} Meaning;

/* labels maps names to values. given is as for metric_kind. */
Meaning labels_meaning(GHashTable *labels, MetricRole given);
void meaning_clear(Meaning *meaning);

/* Where in Kubernetes a series is from. Each is "" if no label says. */
typedef struct {
    const char *cluster;
    const char *machine; /* a node's name, or the address that was scraped */
    const char *namespace;
    const char *pod;
    const char *container;
    const char *cgroup;
} ContainerLabels;

/* The text is that of labels. */
ContainerLabels labels_of_container(GHashTable *labels);
/* The names of all the labels that it reads, with commas between them. */
char *labels_container_names(void);
