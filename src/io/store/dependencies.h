#pragma once

/* Which jobs run after which. Lists are arrays of int64_t ids, in order. */

#include "base/job.h"
#include "io/store/store.h"

/* needs is a job, or minus a batch. With any_end, it need not succeed. */
void store_add_dependency(Store *store, int64_t job, int64_t needs, bool any_end);
bool store_takes_any_end(Store *store, int64_t job, int64_t needs);
bool store_is_needed(Store *store, int64_t needs);
/* Also unblocks the job, if that was its last. */
void store_remove_dependency(Store *store, int64_t job, int64_t needs);
/* The jobs that it runs after and that have not succeeded. */
GArray *store_needs_of(Store *store, int64_t job);
/* Returns the next jobs that run after this one, above an id. */
GArray *store_dependants_of(Store *store, int64_t job, int64_t above, int64_t most);
/* Returns its direct and indirect dependants, up to about that many. */
GArray *store_all_dependants_of(Store *store, int64_t job, int64_t most);

/* A job that has ended or been queued again, and whose dependants have not all been updated yet. */
typedef struct {
    int64_t job;
    int64_t state; /* a JobState */
    bool has_run;
    int64_t after; /* the last dependant that has been updated */
} Unsettled;

/* Does nothing for a job with no dependants. */
void store_save_unsettled(Store *store, const Unsettled *unsettled);
/* Removes and gives the one with the lowest id. */
bool store_take_unsettled(Store *store, Unsettled *unsettled);
bool store_has_unsettled(Store *store);
