#pragma once

/* The commands to run when a job or a batch ends. Each becomes a job of its own in the transaction
 * that stores the end, and so runs exactly once, in the surroundings of what it follows. */

#include "base/batch.h"
#include "base/job.h"
#include "io/store/store.h"

/* Call it after saving a submitted job that has ended or is queued again. state is that of its
 * whole batch. True if it has queued a hook. */
bool hooks_note(Store *store, Batch *batch, const Job *job, JobState state);
