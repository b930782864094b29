#pragma once

/* The accounting store: jobs that were imported from logs. */

#include "base/logged.h"
#include "base/timing.h"
#include "io/store/store.h"

/* False if it has the job already: see logged_is_same. */
bool store_add_logged(Store *store, const LoggedJob *job);
/* The jobs that were submitted last, in that order. */
JobLog *store_latest_logged(Store *store, int64_t most);
/* The jobs that ended last, in that order. NULL stands for any user or any name, but not both. */
JobLog *store_logged_like(Store *store, const char *user, const char *name, int64_t most);
double store_last_submission(Store *store);
/* A number that changes whenever another connection has written. */
int64_t store_revision(Store *store);

void store_add_timing(Store *store, const Timing *timing);
/* The newest TIMINGS_AT_LEVEL with this key, as an array of Timing. */
GArray *store_like_timings(Store *store, MatchLevel level, int64_t key);

typedef struct {
    char *name; /* "" for the whole machine */
    double processors;
    NodeHistory history;
} QueueTraffic;

void store_save_traffic(Store *store, const QueueTraffic *traffic);
/* Leaves the name NULL. False if there is no such queue. */
bool store_traffic(Store *store, const char *name, QueueTraffic *traffic);

/* Erases up to most jobs, with all that was learned, and adds them to count. Returns whether more
 * may be left. */
bool store_forget_logged(Store *store, int64_t most, int64_t *count);
