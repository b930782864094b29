#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Plays the queue forward through the expected ends that backfilling uses, for ETAs. No decision
 * rests on it. */
typedef struct {
    double seconds;    /* still to run; NAN if unknown */
    double share;      /* of the machine, by whatever it needs most of */
    double lane_share; /* of what its lane may run at once */
    size_t lane;
    bool running;
    bool foreign; /* it runs, in no lane, and one job may start however much it takes */
    double start; /* the result, in seconds from now; NAN if it hangs on an unknown end */
} Planned;

/* Each lane starts its jobs in the order given; the lane that holds least goes first. */
void plan_starts(Planned *jobs, size_t count, size_t lanes);
