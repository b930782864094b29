#pragma once

/* Counted resources, such as GPUs: which units a job gets, and how it is told. */

#include "drivers/queue/state.h"

/* Reads a batch's "NAME=WANTED/EXISTING" words. False if one is unsound or one name too many. */
bool resources_parse(Queue *queue, char *const *words, double wanted[RESOURCE_KINDS],
                     int16_t existing[RESOURCE_KINDS]);
bool resources_are_equal(const Group *left, const Group *right);
/* The GPUs of each of its jobs, and how many of those its other resources allow at once. */
double resources_gpus(const Group *group);
double resources_most_jobs(const Group *group);

/* Below, where is NULL for this machine. A node has its own GPUs, and all other units are counted
 * over this machine and Slurm together. */

int resources_units(const Group *group, const Allocation *where, guint kind);
/* Lowers the limits there by what is free but of no use, such as two halves of units. */
void resources_limit(Group *group, Allocation *where);
/* The lowest free units, or the fullest one that has room for a share, as "NAME=0,1" words. */
char **resources_assign(const Group *group, const Allocation *where);
/* Adds the variables that name the units to environment, which it takes over. */
char **resources_tell(const Group *group, const Allocation *where, char **environment,
                      char *const *units);
