#pragma once

/* Watched processes, as the queue counts them. */

#include "drivers/queue/state.h"

void neighbours_update(Queue *queue);
/* The one at this place in queue.neighbours, if all of its load falls on the zone; else NULL. The
 * gauge measures the rest as other work. */
const Neighbour *neighbours_at(const Queue *queue, const Zone *zone, guint place);
/* What of the zone's other work they leave unexplained, less the cores that are left for it. Below
 * 0 where those cores also take some of their load. */
double neighbours_rest(const Group *group);
/* "; xz (pid 81) uses 1 and should end in 4m", of the one that ends first; or "". */
char *neighbours_describe(const Group *group);
