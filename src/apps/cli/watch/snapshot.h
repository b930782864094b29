#pragma once

/* All that `brim top` shows at one moment. */

#include <jansson.h>

#include "apps/cli/client.h"
#include "base/view.h"
#include "base/watch_view.h"
#include "core/cpu/forecast.h"

typedef struct {
    double time;
    double risk; /* that the user accepts */
    WatchView watch;
    LoadView loads[FORECAST_HORIZONS];
    GArray *processes; /* ProcessView */
    GArray *jobs;      /* JobView: the first page of them, running ones first */
    StatusView status;
} Snapshot;

/* NULL with error. */
Snapshot *snapshot_take(Client *client, double risk, GError **error);
void snapshot_destroy(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_destroy)

json_t *snapshot_json(const Snapshot *snapshot);
/* Safe text of at most this many lines, or of as many as it takes for 0. Headings begin with
 * SNAPSHOT_HEADING. */
char **snapshot_lines(const Snapshot *snapshot, size_t width, size_t height);

#define SNAPSHOT_HEADING "\1"
