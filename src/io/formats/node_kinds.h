#pragma once

/* The kinds of node in Slurm's partitions, and in an allocation. */

#include "base/allocation.h"
#include "base/error.h"

/* For `sinfo --exact`: partition, nodes, CPUs, memory, time limit and generic resources. */
#define NODE_KINDS_FORMAT "%P|%D|%c|%m|%l|%G"

/* Finds the commonest kind of node in those partitions, with commas between them, or in the default
 * one for NULL. A request for that much fits many nodes. */
bool node_kinds_choose(const char *text, const char *partitions, bool needs_gpus,
                       AllocationSize *most, GError **error);

/* "NAME=CORES" for each node, from SLURM_JOB_NODELIST and SLURM_JOB_CPUS_PER_NODE, such as
 * "4(x2),8". NULL if they are malformed or do not agree. */
char **node_kinds_of_allocation(const char *list, const char *cpus);
