#pragma once

/* Measures this machine at several loads (Globa et al.). */

#include "base/node.h"
#include "io/host/sensor.h"

typedef struct {
    size_t levels;     /* from idle to full, 2 or more */
    double seconds;    /* at each */
    Sensor *sensor;    /* or NULL */
    const char *meter; /* a shell command that prints watts, or NULL */
    void (*progress)(double share, double load);
} AttestSetup;

/* Sets all but the node's name and source. With neither sensor nor meter it only measures the
 * speed, and leaves the curve. stray gets how far the load was from its level, at the worst. */
bool attest_run(const AttestSetup *setup, Node *node, double *stray, GError **error);
