#pragma once

/* Jobs follow those that they run after: they are unblocked by a success, cancelled by any other
 * end, and queued again by a retry. A chain can be long, so the store keeps what is left to do. All
 * of these are for use within a transaction. */

#include "base/job.h"
#include "io/store/store.h"

/* Notes that the job has ended, or has been queued again.
 * True if it has queued a hook. */
bool dependants_note(Store *store, const Job *job);
/* A need is a job, or minus a batch. Its state is JOB_STATES if it does not exist. */
JobState dependants_state_of(Store *store, int64_t need);
char *dependants_name(int64_t need);
/* Ends the job, without saving it, because of what its need did. */
void dependants_cancel(Job *job, int64_t need, const char *verb);
/* Lets up to that many dependants follow. Returns how many were queued again, and sets has_changed
 * if any job did change. */
int64_t dependants_settle(Store *store, int64_t most, bool *has_changed);
/* Blocks a job that is queued again on those of its needs that have not succeeded. Returns one that
 * has ended or been removed, and so would block it for ever, or 0. */
int64_t dependants_block(Store *store, Job *job);
