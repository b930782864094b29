#pragma once

/* The tasks and nodes that a question describes. Their text is borrowed from it. */

#include "drivers/api/body.h"
#include "drivers/api/site.h"

/* So many take about a second to place on the most nodes. */
#define ROSTER_MOST_WAITING 1000
/* From a millicore, which is the least that Kubernetes takes, to more than any machine has. */
#define ROSTER_LEAST_CORES 0.001
#define ROSTER_MOST_CORES 1e5

typedef struct {
    Task task;
    json_t *id; /* as it was given; NULL for none */
} DescribedTask;

/* An array of DescribedTask, with no limits set. name is that of the list, which may be NULL. */
GArray *roster_tasks(Site *site, const char *name, const json_t *list, GError **error);
/* Fills node, which the caller clears either way, and gives its running tasks: those that it
 * lists, or else those last reported. */
GArray *roster_node(Site *site, json_t *object, Node *node, GError **error);
/* The key of a task's name, which may be NULL, as in traces. */
int64_t roster_name_key(const char *name);
