#pragma once

/* Counted resources, such as GPUs: which units a job gets, and how it is told. */

#include "drivers/queue/state.h"

/* Reads a batch's "NAME=WANTED/EXISTING" words. False if one is unsound or one name too many. */
bool resources_parse(Queue *queue, char *const *words, double wanted[RESOURCE_KINDS],
                     int16_t existing[RESOURCE_KINDS]);
bool resources_are_equal(const Group *left, const Group *right);
/* Lowers the group's limits by what is free but of no use to it, such as two halves of units. */
void resources_limit(Group *group);
/* The lowest free units, or the fullest one that has room for a share, as "NAME=0,1" words. */
char **resources_assign(const Group *group);
/* Adds the variables that name the units to environment, which it takes over. */
char **resources_tell(const Group *group, char **environment, char *const *units);
