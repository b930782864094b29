#pragma once

/* The points of a run-time distribution to backfill by. */

#include "core/runtime/duration.h"

/* For a job that joins a queue whose oldest job has waited this many seconds. */
double estimate_waiting(const Duration *duration, double longest_wait);
/* The whole run of a job that has run for elapsed seconds. */
double estimate_running(const Duration *duration, double elapsed);
