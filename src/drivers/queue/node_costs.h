#pragma once

/* What a cluster file says of each node, for a batch on Slurm. */

#include "drivers/queue/state.h"

/* NodeCost by name, and empty for a batch with no cluster file. NULL on failure. */
GHashTable *node_costs_read(const SlurmTarget *target, GError **error);
/* The speed of the slowest, or of the usual node if that is slower. */
double node_costs_least_speed(GHashTable *costs);
