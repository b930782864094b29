#pragma once

/* What `eta` and `top` share: asking the daemon, and the cells of a process. */

#include "apps/cli/client.h"
#include "base/units.h"
#include "base/watch_view.h"

/* The rest of the reply, after view. A first look is followed by a second, a moment later. */
Message *etas_ask(Client *client, const Request *request, WatchView *view, GError **error);

/* "40s-1m10s", or "?" */
char *etas_range(double low, double high);
/* "85%", or "?" */
Shown etas_percent(double share);
/* Its command, or its name alone for another user's. */
const char *etas_command(const ProcessView *process);
/* A sentence. */
char *etas_free_core(const WatchView *view);
