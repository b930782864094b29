#pragma once

/* All objects of a kind, read in pages, of which only one is held as JSON at a time. A list is of
 * one moment: if it expires between pages, it starts again. */

#include "drivers/kube/client.h"

#define KUBE_NODES "/api/v1/nodes"
#define KUBE_PODS "/api/v1/pods"
/* A pod that finishes leaves this selection, so a watch reports it as gone, with its last phase. */
#define KUBE_UNFINISHED_PODS                                                                       \
    KUBE_PODS "?fieldSelector=status.phase!%3DSucceeded,status.phase!%3DFailed"

/* What to keep of each object. */
typedef struct {
    void *(*parse)(const json_t *object, GError **error);
    GDestroyNotify unref;
} KubeKind;

/* These make a KubeNode, a KubePod, and a json_t of any object. */
extern const KubeKind kube_node_kind, kube_pod_kind, kube_json_kind;

/* The array owns what the kind made. NULL, with error, unless the list is whole. */
GPtrArray *kube_list(KubeClient *client, const char *path, const KubeKind *kind, GError **error);
/* The same through a fetcher that another thread may cancel. It also sets the list's version. */
GPtrArray *kube_list_with(KubeClient *client, Fetcher *fetcher, const char *path,
                          const KubeKind *kind, char **version, GError **error);

/* The keys that need not be read for this kind, or NULL. */
const char *const *kube_unused_keys(const KubeKind *kind);
/* Adds a query to the path, and then KEY=VALUE unless the value is empty. */
char *kube_path_with(const char *path, const char *query, const char *key, const char *value);
