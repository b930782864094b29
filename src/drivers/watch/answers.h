#pragma once

/* When the followed processes end, by one predictor. They are answered together, since each one's
 * end speeds up the rest. */

#include "core/runtime/remaining.h"
#include "core/runtime/similar.h"
#include "drivers/watch/state.h"

typedef enum {
    PACE_WORKING,
    PACE_WAITING, /* it uses too little CPU for that to tell its progress */
    PACE_STOPPED,
} Pace;

typedef struct {
    Subject *subject;
    Pace pace;
    Remaining remaining;   /* for brim */
    SimilarAnswer similar; /* for the others */
    Spread seconds;        /* from now */
    double confidence;     /* that its whole run is within 10% of what is predicted */
} Answer;

/* An array with an Answer for each subject. Sets the seconds until a core is free. */
GArray *answers_make(Watch *watch, EtaPredictor predictor, double now, double *free_core);
