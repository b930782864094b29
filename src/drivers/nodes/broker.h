#pragma once

/* The process that holds a batch's allocations, with an srun for each. It decides nothing: it
 * passes on what the daemon and the workers say, and writes the jobs' output and records into the
 * home. So jobs outlive a daemon, and the next one learns from it which of them run.
 *
 * A job is in its memory from the moment that it may have begun, until its record is written. So
 * one that the same broker has neither way has certainly not run. */

#include "base/error.h"

/* Returns once it has neither allocations nor a daemon. */
bool broker_run(const char *home, const char *socket, GError **error);
