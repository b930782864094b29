#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/watch_view.h"

/* What the user can set in the config file, by a BRIM_* variable or by a flag. */
typedef struct {
    double risk;          /* 0.01; above 0 and below 1 */
    double margin;        /* 0.05: demand this far above capacity is not yet overload */
    double leave_cpus;    /* 0 */
    double leave_mem;     /* bytes; NAN: brim chooses */
    int64_t max_jobs;     /* 0: brim chooses; at most SETTINGS_MAX_JOBS */
    char *shell;          /* $SHELL if it is of the POSIX family, else /bin/sh */
    bool cgroup;          /* true: give each job a cgroup where one is writable */
    double idle_exit;     /* 300 seconds */
    double keep_jobs;     /* 30 days, in seconds: ended jobs and their logs */
    double keep_logs;     /* 10 GiB: all logs of ended jobs together */
    double keep_history;  /* 400 days, in seconds: what was learned */
    double energy_weight; /* 0.5 */
    char *slurm_server;   /* NULL for the controller */
    WatchRules watch;
    GHashTable *resources; /* name -> count, as GINT_TO_POINTER */
} Settings;

/* The highest max-jobs, and the most units of a resource. Both are judgements: each running job
 * takes processes and descriptors, and each unit is tracked by its number. */
#define SETTINGS_MAX_JOBS 4096
#define SETTINGS_MAX_RESOURCE 1024

/* The defaults alone. */
Settings *settings_new(void);
/* The defaults, then the config file, then the BRIM_* variables. */
Settings *settings_load(GError **error);
char *settings_path(void);
/* Sets one key, as in the config file: "risk", "leave-cpus". The caller says where it came from. */
bool settings_set(Settings *settings, const char *key, const char *value, GError **error);
/* A key or a resource's name, whatever its letter case and separators. */
char *settings_normal_name(const char *name);
void settings_destroy(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_destroy)
