#pragma once

/* Follows the processes that brim did not start, learns from those that end, and says when the
 * others will. It runs on the GLib main loop. While it is off it looks only when asked, and records
 * nothing. */

#include <sched.h>

#include "base/watch_view.h"
#include "core/cpu/forecast.h"
#include "core/runtime/spread.h"
#include "drivers/watch/watch_setup.h"

/* Goes on watching if an earlier daemon did. A store that cannot be used only troubles requests. */
Watch *watch_open(const WatchSetup *setup);
void watch_destroy(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_destroy)

bool watch_is_on(const Watch *watch);
bool watch_set_rules(Watch *watch, const WatchRules *rules, GError **error);
/* Forgets the runs that ended longer ago, and adds their number to count. */
bool watch_forget(Watch *watch, double seconds, int64_t *count, GError **error);

/* One periodic scan, at this time on the steady clock. The timer calls it. */
void watch_scan(Watch *watch, double now);

typedef struct {
    char *const *pids; /* NULL or empty for the busy processes */
    EtaPredictor predictor;
    bool young_too;
    double now; /* on the steady clock */
} EtaQuery;

/* An array of ProcessView, which owns them. It sets view unless it fails. */
GArray *watch_eta(Watch *watch, const EtaQuery *query, WatchView *view, GError **error);

/* A process that competes with brim's jobs for the CPU. */
typedef struct {
    int pid;
    char name[16];
    cpu_set_t cpus;
    double demand; /* as last seen */
    Spread seconds;
    Forecast forecast;
} Neighbour;

/* Keeps an array of Neighbour up to date, with forecasts in steps of this length. It scans more
 * often than the period, as far as that is cheap. False if the array is as it was. */
bool watch_update_neighbours(Watch *watch, double step, double now, GArray *neighbours);
