#pragma once

/* Offers the jobs of a batch on Slurm to its nodes, the cheapest first, and carries out what the
 * scheduler answers for each. */

#include "drivers/queue/state.h"

/* The entries of the batch that may start now, borrowed. */
GPtrArray *placing_entries(const Broker *broker);
/* False if it ran into trouble. */
bool placing_step(Broker *broker, double deadline);
/* Gives the entry its verdict on the node that is nearest to taking it, which it returns; or NULL
 * if the batch has no node. */
const Allocation *placing_judge(Broker *broker, Entry *entry);
