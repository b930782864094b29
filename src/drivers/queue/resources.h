#pragma once

/* Counted resources, such as GPUs: which units a job gets, and how it is told. */

#include "drivers/queue/state.h"

/* Reads a batch's "NAME=WANTED/EXISTING" words. False if one is unsound or one name too many. */
bool resources_parse(Queue *queue, char *const *words, int16_t wanted[RESOURCE_KINDS],
                     int16_t existing[RESOURCE_KINDS]);
/* The lowest free units, as "NAME=0,1" words. */
char **resources_assign(const Group *group);
/* Adds the variables that name the units to environment, which it takes over. */
char **resources_tell(const Group *group, char **environment, char *const *units);
