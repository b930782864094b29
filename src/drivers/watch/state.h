#pragma once

/* What the files of this folder share. */

#include "base/watched.h"
#include "core/cpu/usage_window.h"
#include "core/runtime/offset.h"
#include "drivers/watch/process_history.h"
#include "drivers/watch/watch_setup.h"
#include "io/host/census.h"
#include "io/host/machine.h"

/* Cores. A process's tree is itself and all that it started. Its direct part leaves out those of
 * them that are followed themselves, so that direct parts add up. */
typedef struct {
    double use;
    double demand;
    double direct_use;
    double direct_demand;
} Rates;

/* A process that is followed, because it was busy or was asked about. */
typedef struct {
    Watch *watch;
    Process process; /* as last seen, and not open */
    char *command;   /* NULL for another user's */
    int64_t job;
    bool is_brim; /* one of brim's own programs */
    int end_fd;
    guint end_source;

    RunningProcess running;
    double time_before; /* of its tree, when it last called exec */
    double age;
    double first_seen;
    double seen_at;
    double busy_at;
    size_t looks;
    Thread threads;
    double wait_ratio;
    double inherited; /* the last CPU time of followed children that have ended since the scan */
    int worker;       /* the busiest followed process below it, or 0 */

    Rates latest;
    Rates usual;
    /* The share of its demand that it gets on a crowded machine, over the mean share. */
    double weight_ratio;
    double attained; /* the share that it gets while cores are idle, as under a quota */
    UsageWindow window;
    Offsets offsets;
    double offset_at; /* its CPU time when it was last under halfway through the file */
    double offset_left;

    double last_eta; /* the seconds left that were last given */
    double last_eta_at;
} FollowedProcess;

/* The CPUs that the daemon may use. */
typedef struct {
    Counters counters;
    double cores;
    double busy;
    double rest; /* of that, what no followed process accounts for */
    bool is_crowded;
    /* Busy processes that ended on a crowded machine, and newcomers that took their places. */
    double vacancies;
    double refills;
    /* Since the last scan. */
    double ended;
    double ended_cpu_time;
} HostLoad;

struct Watch {
    WatchSetup setup;
    Machine *machine;
    ProcessHistory *history;
    WatchRules rules;
    guint timer;

    /* All of these are dropped once it is off and nobody asks. */
    Census *census;
    size_t scans;
    GHashTable *processes; /* by PID */
    HostLoad host_load;
    double scan_cost; /* CPU time */
    double asked_at;
    double step;
    bool has_changed; /* for the neighbours */
    double neighbours_at;
};
