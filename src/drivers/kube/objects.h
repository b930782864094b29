#pragma once

/* Nodes and pods from the JSON that the API server and the scheduler send. */

#include <jansson.h>

#include "base/error.h"
#include "base/kube.h"

/* NULL, with error, for an object with no name or with a quantity that is none. */
KubeNode *kube_node_parse(const json_t *object, GError **error);
KubePod *kube_pod_parse(const json_t *object, GError **error);

/* The keys of large members that those two do not look at, up to NULL. */
extern const char *const kube_unparsed_keys[];

/* The member at a path such as "metadata.name"; NULL if there is none. */
json_t *kube_member(const json_t *object, const char *path);
/* The same for a string; "" if there is none. */
const char *kube_text(const json_t *object, const char *path);
/* The same for a time; NAN if there is none. */
double kube_time(const json_t *object, const char *path);
