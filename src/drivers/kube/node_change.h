#pragma once

/* The writes that brim makes to nodes, and their journal. Each leaves its mark on the node under a
 * name of brim's own, so that undoing needs no journal. */

#include "base/kube_view.h"
#include "drivers/kube/client.h"
#include "io/store/store.h"

/* Millicores of the resource; -1 if the node lacks it. */
int64_t node_published(const KubeNode *node);
/* Millicores of it that the pod holds or waits for; 0 for an ordinary or a finished pod. */
int64_t pod_batch_millicores(const KubePod *pod);
/* Whether it has anything that a withdrawal would remove. */
bool node_is_changed(const KubeNode *node);

typedef struct {
    const KubeNode *node; /* publishing fails if it has changed since */
    const char *reason;
    int64_t amount; /* to publish */
    int64_t id;     /* in the journal, once it is there */
    KubeChangeKind kind;
} NodeChange;

/* Makes the intention durable. */
bool node_change_record(Store *journal, NodeChange *change, GError **error);
/* These two note the outcome of a change that was recorded. */
bool node_change_make(KubeClient *client, Store *journal, const NodeChange *change, GError **error);
void node_change_drop(Store *journal, const NodeChange *change);
