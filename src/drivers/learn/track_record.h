#pragma once

/* What a site's ended jobs say of new ones, kept in memory and taught one job at a time. */

#include "core/runtime/learner.h"
#include "io/store/store.h"

#define TRACK_RECORD_RUNS 8

typedef struct TrackRecord TrackRecord;

/* It starts from the latest jobs of the accounting store, which may be NULL. */
TrackRecord *track_record_new(Store *accounting);
void track_record_destroy(TrackRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TrackRecord, track_record_destroy)

/* The latest jobs of one user with one name, apart from its last number, and one size. */
typedef struct {
    size_t count;
    float seconds[TRACK_RECORD_RUNS]; /* newest first */
    float cores[TRACK_RECORD_RUNS];   /* NAN where unknown */
} Namesakes;

int64_t track_record_key(const JobRequest *ask);
/* Zeros where there are none. */
Namesakes track_record_namesakes(const TrackRecord *record, const JobRequest *ask);
/* From the jobs that had ended by the ask's submit time. Unknown with neither those nor a limit. */
Duration track_record_predict(const TrackRecord *record, const JobRequest *ask);
const Learner *track_record_learner(const TrackRecord *record);

/* Returns the range that it would have given when the job was submitted. */
Range track_record_learn(TrackRecord *record, const LoggedJob *job);
