#pragma once

/* Watched processes, as the queue counts them. */

#include "drivers/queue/state.h"

/* Asks the watch for its latest. */
void neighbours_update(Queue *queue, double step);
/* Tells the scheduler of the other work in each zone that has news. */
void neighbours_apply(Queue *queue);
/* Whether all of the load of the one at this place in queue.neighbours falls on the zone. The
 * monitor measures the rest as other work. NULL if not. */
const Neighbour *neighbours_at(const Queue *queue, const Zone *zone, guint place);
/* "; xz (pid 81) uses 1 and should end in 4m", of the one that ends first; or "". */
char *neighbours_describe(const Group *group);
