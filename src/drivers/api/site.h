#pragma once

/* What another scheduler has reported of its nodes and tasks, and what brim has learned by it. */

#include "core/sched/scheduler.h"
#include "io/host/home.h"

/* With about 5 KB for each task, these keep the daemon under 300 MB. */
#define SITE_MOST_TASKS 50000
#define SITE_MOST_NODES 10000
/* A node is forgotten, with its tasks, when no report has named it for the time of so many steps.
 */
#define SITE_SILENT_STEPS 100

typedef struct Site Site;

Site *site_new(const Home *home);
/* Saves the model first. */
void site_destroy(Site *site);
/* Drops all that reports have taught. */
void site_forget(Site *site);

/* For a scheduler that answers one question, by all that reports have taught. The forecasts start
 * from the model of `brim train`, and again whenever there is a new one. */
SchedulerParams site_params(Site *site);
/* NULL unless the task is reported as running. */
const Task *site_task(const Site *site, const char *id);
/* Of the tasks last reported on a node, which may be NULL or unknown. They are borrowed. */
GList *site_ids(const Site *site, const char *node);
/* Whether it was full in its last reported step. node may be NULL or unknown. */
bool site_is_full(const Site *site, const char *node);

/* The mean use of one task in one step. */
typedef struct {
    const char *id;
    int64_t name;
    double request;
    double cores;
    double memory;
} TaskUse;

typedef struct {
    const char *name;
    double cores;
    GArray *tasks; /* TaskUse */
} NodeUse;

typedef struct {
    const NodeUse *nodes; /* no name and no task's id may come twice */
    size_t count;
    double step;
    double risk;
    double now; /* on a steady clock */
} UseReport;

/* A task that its node no longer lists has ended. Past the limits it takes nothing. */
bool site_observe(Site *site, const UseReport *report, GError **error);

typedef struct {
    size_t nodes; /* followed now, as are the tasks */
    size_t tasks;
    size_t steps; /* of nodes with tasks */
    size_t full_steps;
} SiteTotals;

SiteTotals site_totals(const Site *site);
