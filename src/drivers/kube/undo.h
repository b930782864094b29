#pragma once

/* Takes back all of brim's changes, by what the cluster itself shows. The resource is removed and
 * never set to 0, so the batch pods that run also outlive a restart of their kubelet. */

#include "drivers/kube/lease.h"
#include "io/store/store.h"

typedef struct {
    size_t nodes;   /* that were changed back */
    size_t bound;   /* batch pods, which run on */
    size_t waiting; /* batch pods, which no node can take any more */
} KubeUndone;

/* It stops if the Lease is lost. It goes on where the journal is NULL or cannot be written. rate is
 * the most writes in a second. */
bool kube_undo(KubeClient *client, Lease *lease, Store *journal, double rate, KubeUndone *undone,
               GError **error);
/* For people, such as "removed brim/batch-cpu from 3 nodes". */
char *kube_undone_describe(const KubeUndone *undone);
/* Fills in the pods. */
bool kube_undone_count_pods(KubeClient *client, KubeUndone *undone, GError **error);
