#pragma once

/* What `eta` and `top` share: asking the daemon, and the cells of a process. */

#include "apps/cli/client.h"
#include "base/units.h"
#include "base/watch_view.h"

/* Asks the daemon, fills in view, and returns the rest of the reply. If the daemon had only one
 * sample, it asks again a moment later. */
Message *etas_ask(Client *client, const Request *request, WatchView *view, GError **error);

/* "40s-1m10s", or "?" */
char *etas_range(double low, double high);
/* "85%", or "?" */
Shown etas_percent(double share);
/* Its command, or its name alone for another user's. */
const char *etas_command(const ProcessView *process);
/* Returns a sentence on when a core will be free. */
char *etas_free_core(const WatchView *view);
