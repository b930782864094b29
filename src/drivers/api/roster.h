#pragma once

/* The tasks and nodes that a question describes. Their text is borrowed from it. */

#include "drivers/api/body.h"
#include "drivers/api/site.h"

#define ROSTER_MOST_WAITING 1000
#define ROSTER_LEAST_CORES 0.001
#define ROSTER_MOST_CORES 1e5

typedef struct {
    json_t *id; /* as it was given; NULL for none */
    UsageWindow track;
    ModelForecast model_forecast;
    Lodger lodger;
} Entrant;

/* An array of Entrant, each with its forecast. name is that of the list, which may be NULL. */
GArray *roster_tasks(Site *site, const char *name, const json_t *list, GError **error);
/* Fills node, which the caller clears either way, and gives its running tasks: those that it
 * lists, or else those last reported. */
GArray *roster_node(Site *site, json_t *object, Node *node, GError **error);
/* The key of a task's name, which may be NULL, as in traces. */
int64_t roster_name_key(const char *name);
