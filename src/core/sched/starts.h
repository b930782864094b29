#pragma once

/* When waiting jobs will start on a pool of like processors. The queue is played forward through
 * the backfiller several times, each with other run times from the jobs' distributions. Jobs that
 * are still to come are not played, and the range is widened for them. */

#include <glib.h>

#include "core/runtime/duration.h"
#include "core/runtime/spread.h"

/* Seconds. Slurm plans a job with no limit as a year long. */
#define STARTS_NO_LIMIT (365 * 86400.0)

typedef struct {
    int64_t user; /* one user's jobs run long or short together */
    double rank;  /* as in a Backlog */
    double cpus;
    double limit;             /* NAN for none */
    double planned;           /* the whole run that the backfiller expects */
    const Duration *duration; /* NULL to run to the limit */
    double elapsed;           /* NAN while it waits */
    size_t follower;          /* 1 + the place of a job that waits for this one to end; or 0 */
    bool is_asked;
    Spread start; /* the result if it is asked, in seconds from now; unknown if it cannot start */
} QueuedJob;

void starts_predict(QueuedJob *jobs, size_t count, double processors);
/* With every job running to its limit, which is how Slurm estimates. It gives no range. */
void starts_by_limits(QueuedJob *jobs, size_t count, double processors);
