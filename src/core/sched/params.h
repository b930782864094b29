#pragma once

/* What a driver can see and do. Drivers differ in these, and have no rules of their own. */

#include "base/slowdown_stats.h"
#include "core/risk/risk_controller.h"
#include "core/runtime/duration.h"
#include "core/sched/node.h"
#include "core/sched/similar.h"

/* What a driver knows from tasks that have ended. It must stay valid until the next call. */
typedef struct {
    SimilarRuns runs[MATCH_LEVELS]; /* the driver adds to the running ones that it finds here */
    const Duration *duration;       /* of the task's whole run; NULL if unknown */
    const UsageWindow *peers;       /* the latest steps of like tasks; NULL for none */
} TaskEvidence;

typedef struct {
    double energy_weight; /* 0 for the least time, 1 for the least energy */
    bool stays_on;        /* empty nodes are not turned off */
} PlacementRules;

typedef struct Placer Placer;

typedef struct {
    Forecaster *forecaster; /* NULL keeps each task's forecast as it is */
    RiskController *controller;
    const Placer *placer; /* for tasks with no node */
    PlacementRules placement;
    /* Either may be NULL. Without the second, any number of like tasks may run at once. */
    void (*recall)(void *data, Task *task, TaskEvidence *known);
    const SlowdownStats *(*slowdown_stats)(void *data, const Signature *signature,
                                           MatchLevel level);
    void *data;
    double step;      /* seconds; 0 follows the lengths of the running tasks */
    bool sees_demand; /* and not only the CPU that was served */
    bool learns;      /* the forecaster learns from its tasks, which are no mere questions */
    bool backfills;   /* else a task that must wait holds up all behind it */
    bool pauses;      /* any task may be paused, and not only background ones */
    /* Up to one task a core starts as it would without brim. Any more are a bet, which is taken
     * back if it goes wrong. */
    bool fills_slots;
} SchedulerParams;

/* All that a constraint or a placer may look at. */
typedef struct {
    SchedulerParams params;
    GPtrArray *nodes; /* NodeState */
    SimilarTasks similar;
    guint latest_node; /* that took a task */
} Cluster;

/* A way to choose the node for a task. */
struct Placer {
    const char *name;
    bool forecasts;
    NodeState *(*choose)(const Cluster *cluster, const Task *task); /* NULL if it must wait */
};
