#pragma once

/* The store of watched processes. */

#include "base/watch_view.h"
#include "base/watched.h"
#include "io/store/store.h"

/* The watched runs that are kept, and those that one prediction reads by name and by program. They
 * are judgements, which bound the file's size and the cost of a prediction. */
#define STORE_MOST_WATCHED 100000
#define STORE_WATCHED_BY_NAME 200
#define STORE_WATCHED_BY_PROGRAM 50

/* Returns the stored rules, or the defaults if none are valid. */
WatchRules store_watch_rules(Store *store);
void store_save_watch_rules(Store *store, const WatchRules *rules);

void store_add_watched(Store *store, const Watched *watched);
/* The newest of its user and name, and the newest of those with its program, which may be a script.
 * An array of Watched, the latest start first. */
GArray *store_watched_like(Store *store, const Watched *process);
int64_t store_count_watched(Store *store);
/* Also forgets all but the newest STORE_MOST_WATCHED. Returns how many went. */
int64_t store_forget_watched(Store *store, double ended_before);
