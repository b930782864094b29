#pragma once

/* A trace's tasks on a simulated cluster. They start in order of arrival, so one that must wait
 * holds up the rest. */

#include "core/published/globa.h"
#include "drivers/learn/playback.h"
#include "drivers/replay/risk_test.h"
#include "drivers/replay/time_series.h"

/* Of nodes times steps. A replay of more would take hours. */
#define PLACING_MOST_WORK 2e10

/* 1,000 watts for 3,600 seconds. */
#define JOULES_A_KWH 3.6e6

typedef struct {
    const Trace *trace;
    const SeriesSet *series;
    const Node *nodes;
    size_t node_count;
    PlacementRules rules;
    double risk;
    double deadline;       /* seconds from arrival, for tasks that state none; or NAN */
    UsageLearner *learner; /* for a placer that forecasts, and for it alone */
} PlacingSetup;

typedef struct {
    size_t step;
    size_t node;
} Placing;

typedef struct {
    double mean_seconds; /* from arrival to end */
    double mean_wait;
    double overload;      /* of the steps of busy nodes */
    Overloads overloads;  /* whose trials are those steps */
    size_t steps;         /* of the period that the energy is for */
    double late;          /* the share of deadlines missed; NAN for none */
    double kwh_always_on; /* each is NAN if a node with no curve counts in it */
    double kwh_empty_off;
    double known_kwh; /* with empty nodes off, of those that have a curve */
    double nodes_used;
    double utilization; /* of the cores of busy nodes */
    TimeSeries demand;
    TimeSeries busy_cores; /* those of busy nodes */
    TimeSeries watts;      /* with empty nodes on or off, as the rules have it */
} PlaceScore;

/* The first task that no node could ever hold, or NULL. */
const TraceTask *placing_misfit(const PlacingSetup *setup);
/* Of nodes times steps, at the least. */
double placing_work(const PlacingSetup *setup);

/* placings, unless NULL, gets each task's. There may be no misfit. */
PlaceScore placing_replay(const PlacingSetup *setup, const Placer *placer, Placing *placings);
/* Of all nodes, on and empty; NAN if one has no curve. */
double placing_idle_watts(const PlacingSetup *setup);
/* Adds the steps from a replay's end up to this many, in which all nodes are empty. Replays can be
 * compared only over one period, since nodes that stay on draw power after the last task too. */
void placing_extend(const PlacingSetup *setup, PlaceScore *score, size_t steps);
