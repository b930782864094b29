#pragma once

/* Keeps up with all nodes or all pods: it lists them, and then watches. It waits and parses on a
 * thread of its own, and calls the listener from the main context that was the thread's default
 * when it started. It never gives up: it resumes where it was, or lists again and reports the
 * differences, deletions included. The functions here are for that context's thread. */

#include "drivers/kube/list.h"

/* Any function may be NULL. None may destroy the watch. */
typedef struct {
    /* Each is a KubeNode or a KubePod; take a reference to keep one. before is NULL for a new
     * object. One that was made again under the same name is first gone, and then new. */
    void (*changed)(const void *object, const void *before, void *data);
    void (*gone)(const void *object, void *data);
    /* After the changes of each whole list. */
    void (*listed)(void *data);
    /* On each failed attempt, and with NULL when it works again. */
    void (*troubled)(const GError *error, void *data);
    void *data;
} KubeListener;

typedef struct KubeWatch KubeWatch;

/* The kind is kube_node_kind or kube_pod_kind. The client must outlive the watch. */
KubeWatch *kube_watch_start(KubeClient *client, const char *path, const KubeKind *kind,
                            const KubeListener *listener);
void kube_watch_destroy(KubeWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeWatch, kube_watch_destroy)

/* For how many seconds changes may have been missed: 0 while the server's stream is open, and
 * INFINITY before the first list. A stream that hangs counts as open for up to twice the time that
 * the client gives a request. */
double kube_watch_staleness(const KubeWatch *watch);
/* The object as last reported, or NULL. A node's namespace is "". */
const void *kube_watch_find(const KubeWatch *watch, const char *namespace, const char *name);
/* All of them, in no order. They last until the main loop runs again. */
GPtrArray *kube_watch_objects(const KubeWatch *watch);
