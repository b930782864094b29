#pragma once

#include <stdbool.h>

#include "base/fields.h"
#include "base/signature.h"

/* How long one run of a command took, whoever measured it. */
typedef struct {
    Signature signature;
    double ended;
    double seconds;
    bool is_cut; /* it failed or was stopped, so the time is a lower bound */
} Timing;

extern const Field timing_fields[];

/* The timings that are kept for each match level. The run-time predictor looks at up to 24 earlier
 * jobs (docs/methods.md). */
#define TIMINGS_AT_LEVEL 24

/* A zeroed struct is empty. */
typedef struct {
    Timing at[TIMINGS_AT_LEVEL]; /* newest first */
    size_t count;
} Timings;

/* Adds a timing, and drops the oldest if there is no room. */
void timings_add(Timings *timings, const Timing *timing);
