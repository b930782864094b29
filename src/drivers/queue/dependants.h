#pragma once

/* Jobs follow those that they run after: they are unblocked by a success, cancelled by any other
 * end, and queued again by a retry. A chain can be long, so the store keeps what is left to do. All
 * of these are for use within a transaction. */

#include "base/job.h"
#include "io/store/store.h"

/* Notes that the job has ended, or has been queued again. */
void dependants_note(Store *store, const Job *job);
/* Lets up to that many dependants follow. Returns how many were queued again, and sets has_changed
 * if any job did change. */
int64_t dependants_settle(Store *store, int64_t most, bool *has_changed);
/* Blocks a job that is queued again on those of its needs that have not succeeded. Returns one that
 * has ended or been removed, and so would block it for ever, or 0. */
int64_t dependants_block(Store *store, Job *job);
