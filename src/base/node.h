#pragma once

/* A machine of a cluster, and the power that it draws. */

#include <glib.h>
#include <stdbool.h>

#define CUBIC_TERMS 4

typedef struct {
    double load; /* the share of its cores in use, from 0 to 1 */
    double watts;
} PowerPoint;

/* With fewer than two points, the power is unknown. */
typedef struct {
    PowerPoint *points; /* by rising load */
    size_t count;
    bool is_cubic;             /* power follows the terms instead of the lines between points */
    double terms[CUBIC_TERMS]; /* the coefficients, lowest power first */
} PowerCurve;

typedef struct {
    char *name;
    char *model;
    char *source; /* of its watts; "" if not stated */
    double cores;
    double memory; /* bytes; NAN if unknown */
    double speed;  /* of a core, relative to the cluster's usual one */
    double gflops; /* of a core; NAN if unknown */
    PowerCurve curve;
} Node;

/* The sources that measure only the processors and their memory. */
#define SOURCE_RAPL "rapl"
#define SOURCE_HWMON_CPU "hwmon-cpu"

bool source_is_partial(const char *source);

void node_clear(Node *node);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Node, node_clear)
/* An array of Node, which owns them. */
GArray *nodes_new(void);
