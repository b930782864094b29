#pragma once

#include <stdbool.h>
#include <stddef.h>

#define TRAIL_STEPS 16

/* A running job's mean demand in each of its latest steps. Zeroed memory is an empty trail. */
typedef struct {
    double cores[TRAIL_STEPS]; /* newest first */
    size_t count;
    double open_seconds; /* the step that is still filling */
    double open_core_seconds;
} Trail;

/* True if that ended a step. */
bool trail_add(Trail *trail, double seconds, double cores, double step);
