#pragma once

/* Slurm's lists of nodes, such as n[01-04,7],rack[1-2]gpu[1-8]. */

#include <glib.h>

/* The names, in order. NULL if the list is malformed, or has more than most. */
char **hostlist_expand(const char *list, size_t most);
