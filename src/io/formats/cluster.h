#pragma once

/* A cluster file: a row for each node, with its watts at any loads. */

#include "base/node.h"
#include "io/formats/rows.h"

/* A judgement: several times the nodes of the largest clusters. */
#define CLUSTER_MOST_NODES 1000000
#define GIGABYTE 0x1p30

typedef enum {
    CLUSTER_NODE,
    CLUSTER_MODEL,
    CLUSTER_CORES,
    CLUSTER_MEMORY,
    CLUSTER_SPEED,
    CLUSTER_GFLOPS,
    CLUSTER_SOURCE,
    CLUSTER_FIELDS,
} ClusterField;

extern const Dialect cluster_dialect;

/* The load, from 0 to 1, that a heading such as "w25" stands for; else NAN. */
double cluster_load_of(const char *heading);
/* Fails unless it has the columns that it needs. */
Rows *cluster_open(Source *source, Reading *reading, GError **error);

/* An array of at least one Node. warnings, unless NULL, gets a new string for each thing that looks
 * wrong. Errors are ERROR_USAGE. */
GArray *cluster_read(const char *path, GPtrArray *warnings, GError **error);
