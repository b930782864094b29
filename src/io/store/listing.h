#pragma once

/* Pages of batches and jobs, for people to look through. Lists are arrays of int64_t ids. */

#include "base/profile.h"
#include "base/selection.h"
#include "io/store/store.h"

/* The batches with a job in one of the states. Those with running jobs come first, then those with
 * queued ones by priority, then the rest from the newest. */
GArray *store_batches_with(Store *store, JobStates states, Slice slice);
int64_t store_count_batches_with(Store *store, JobStates states);
/* When the last of a batch's jobs ended, or NAN. It reads them all. */
double store_end_of_batch(Store *store, int64_t batch);

GArray *store_ids_in_batch(Store *store, int64_t batch, JobState state, Slice slice);
/* Up to most of the selected jobs, with ids above the one and up to the other. */
GArray *store_select(Store *store, const Selection *selection, int64_t above, int64_t last,
                     int64_t most);
/* Failed and lost jobs, from the highest id down. */
GArray *store_failed_ids(Store *store, Slice slice);

/* The CPU demand of an ended job's last try. It is empty if the history does not have that run. */
Profile store_profile_of(Store *store, const Job *job);
