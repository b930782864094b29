#pragma once

/* What another scheduler has reported of its nodes and tasks, and what brim has learned by it. */

#include "core/cpu/usage_learner.h"
#include "core/sched/fleet.h"
#include "core/sched/gate.h"
#include "io/host/home.h"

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

/* It starts from the model of `brim train`, and again whenever there is a new one. */
const UsageLearner *site_usage_learner(Site *site);
/* NULL for a task that is not reported as running. Else it sets the memory that it asks for. */
const UsageWindow *site_track(const Site *site, const char *id, double *memory);
/* Of the tasks last reported on a node, which may be NULL or unknown. They are borrowed. */
GList *site_ids(const Site *site, const char *node);
/* node may be NULL or unknown. */
Experience site_experience(const Site *site, const char *node);
/* Gives a new fleet what was learned of the cluster and of its nodes. */
void site_brief(const Site *site, Fleet *fleet);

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
