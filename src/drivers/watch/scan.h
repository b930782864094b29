#pragma once

/* One look at all processes. */

#include "drivers/watch/state.h"

/* Also follows those of pids, which has count of them, however idle they are. */
void scan_take(Watch *watch, double now, bool is_periodic, const int *pids, size_t count);
/* Forgets all that the scans have seen. */
void scan_drop(Watch *watch);
