#pragma once

/* The nodes of a cluster with the tasks on them, as placement sees them. */

#include "base/node.h"
#include "core/cpu/forecast.h"
#include "core/cpu/usage_window.h"
#include "core/risk/risk_controller.h"

#define NO_NODE SIZE_MAX
#define FLEET_ROUNDING 1e-9
/* Tasks may idle for hours before their work begins. */
#define FLEET_WARM_UP_SECONDS (3 * 3600.0)

/* A task that runs or is to be placed. */
typedef struct {
    double request;
    double memory;   /* requested; 0 if unknown */
    double seconds;  /* that it is predicted to take at speed 1; NAN if unknown */
    double deadline; /* seconds from now; NAN for none */
    /* These two are for a placer that forecasts. The track must last until the fleet is emptied. */
    const UsageWindow *track;
    Mixture cores[FORECAST_HORIZONS];
} Lodger;

/* One node. */
typedef struct {
    const Node *node;
    size_t tasks;
    double requested;
    double memory;
    double most;     /* cores: the requests, or more where tasks have used more */
    double lasting;  /* cores, by fleet_lasting */
    double expected; /* cores in the next step */
    double variance;
    double watts; /* at the expected use */
    double idle;  /* watts */
    double log_speed;
    bool is_full; /* in the last step, so what was served says too little of the demand */
    struct Ledger *ledger;
} Berth;

typedef struct {
    double risk;
    double step;          /* seconds */
    double energy_weight; /* 0 for the least time, 1 for the least energy */
    bool stays_on;        /* empty nodes are not turned off */
} PlacementRules;

typedef struct {
    Berth *berths;
    size_t count;
    size_t *by_speed; /* the slowest first */
    PlacementRules rules;
    RiskController calibration;
    double high_share; /* of its request, that a task passes in one step of ten */
    size_t latest;     /* the node that took the latest task */
} Fleet;

/* The nodes must outlive it. */
Fleet *fleet_new(const Node *nodes, size_t count, PlacementRules rules);
void fleet_destroy(Fleet *fleet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fleet, fleet_destroy)

/* Each step empties the nodes, and lodges the running tasks anew with their latest forecasts. */
void fleet_empty(Fleet *fleet);
/* The cores that a task may come to use for long. An overload lasts until a task ends, and on a
 * small node that can be days, so a task's own use counts only once it has warmed up. */
double fleet_lasting(const Fleet *fleet, const Lodger *task, double speed);
void fleet_lodge(Fleet *fleet, size_t node, const Lodger *task);
/* Learns from the cores that a busy node served in the step. */
void fleet_observe(Fleet *fleet, size_t node, double served);

/* Whether the node is wide enough and has the memory free; and whether the requests fit too. */
static inline bool berth_could_hold(const Berth *berth, const Lodger *task)
{
    return task->request <= berth->node->cores &&
           !(berth->memory + task->memory > berth->node->memory);
}

static inline bool berth_fits(const Berth *berth, const Lodger *task)
{
    return berth_could_hold(berth, task) &&
           berth->requested + task->request <= berth->node->cores + FLEET_ROUNDING;
}

static inline bool berth_is_late(const Berth *berth, const Lodger *task)
{
    return task->seconds > task->deadline * berth->node->speed;
}

/* Whether it may start there within the risk, by the queue's own test. It takes some microseconds
 * for each task on the node. */
bool fleet_is_safe(Fleet *fleet, size_t node, const Lodger *task);
