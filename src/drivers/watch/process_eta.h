#pragma once

/* When the followed processes end, by one predictor. They are answered together, since each one's
 * end speeds up the rest. */

#include "core/published/tanno.h"
#include "core/runtime/remaining.h"
#include "drivers/watch/state.h"

typedef enum {
    ACTIVITY_WORKING,
    ACTIVITY_WAITING, /* it uses too little CPU for that to tell its progress */
    ACTIVITY_STOPPED,
} Activity;

typedef struct {
    FollowedProcess *followed;
    Activity activity;
    Remaining remaining;     /* for brim */
    SimilarEstimate similar; /* for the others */
    Spread seconds;          /* from now */
    double confidence;       /* that its whole run is within 10% of what is predicted */
} ProcessEta;

/* An array with an ProcessEta for each followed process. Sets the seconds until a core is free. */
GArray *process_etas(Watch *watch, EtaPredictor predictor, double now, double *free_core);
