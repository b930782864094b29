#pragma once

/* The store of `brim slurm`. That of `brim kube` has the same table of changes. */

#include "base/change.h"
#include "io/store/store.h"

/* Stores the change and sets its id. Advice replaces earlier advice of its kind for the same
 * target. */
void store_add_change(Store *store, Change *change);
void store_set_change_state(Store *store, const Change *change);
/* Arrays of Change, which own them: the open ones, oldest first; the latest, newest first. */
GArray *store_open_changes(Store *store);
GArray *store_latest_changes(Store *store, int64_t most);
void store_count_changes(Store *store, int64_t counts[CHANGE_KINDS][CHANGE_STATES]);
/* Removes old changes, except open ones. */
void store_forget_changes(Store *store, double before);
/* Removes all changes up to this id. */
void store_forget_changes_until(Store *store, int64_t id);

/* Zeros if it has none. */
Scoreboard store_scoreboard(Store *store);
void store_save_scoreboard(Store *store, const Scoreboard *scoreboard);

/* Arrays of NodeView. The first owns them, and has the busiest first. */
GArray *store_nodes(Store *store, int64_t most);
void store_save_nodes(Store *store, const GArray *nodes);
