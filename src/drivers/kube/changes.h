#pragma once

/* The changes of one kind of object, as the API server tells them: a list, then a stream from that
 * list's version, resumed or listed again as often as it takes. */

#include "drivers/kube/list.h"

typedef enum {
    KUBE_LISTED,   /* with a GPtrArray of all objects */
    KUBE_SET,      /* with an object */
    KUBE_DELETED,  /* with an object */
    KUBE_OPENED,   /* the server has accepted a watch */
    KUBE_CURRENT,  /* a bookmark */
    KUBE_CLOSED,   /* the stream has ended, for whatever reason */
    KUBE_TROUBLED, /* with a GError */
} KubeChangeType;

typedef struct {
    void *content; /* the receiver owns it */
    double time; /* on clock_steady, up to which nothing was missed; NAN if this does not show it */
    KubeChangeType type;
} KubeChange;

typedef void KubeChangeReceiver(KubeChange change, void *data);

/* Returns once the fetcher is cancelled. */
void kube_changes_follow(KubeClient *client, Fetcher *fetcher, const char *path,
                         const KubeKind *kind, KubeChangeReceiver *receive, void *data);
