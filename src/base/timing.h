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

#define TIMINGS_AT_LEVEL 24

/* Zeroed memory has none. */
typedef struct {
    Timing at[TIMINGS_AT_LEVEL]; /* newest first */
    size_t count;
} Timings;

/* Keeps the newest. */
void timings_add(Timings *timings, const Timing *timing);
