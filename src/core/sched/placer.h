#pragma once

/* Ways to choose the node for the next task. */

#include "core/sched/fleet.h"

typedef struct {
    const char *name;
    bool forecasts;
    /* NO_NODE if it must wait. waiting counts the tasks behind it. */
    size_t (*choose)(Fleet *fleet, const Lodger *task, size_t waiting);
} Placer;

extern const Placer placer_round_robin, placer_rank, placer_brim;
/* NULL ends it. */
extern const Placer *const placers[];

/* Chooses, and lodges the task there. */
size_t placer_place(const Placer *placer, Fleet *fleet, const Lodger *task, size_t waiting);

/* Where `brim` ranks an empty node for a stream of busy tasks, as a log: the lower the better. */
double placer_brim_cost(const Node *node, const PlacementRules *rules);
