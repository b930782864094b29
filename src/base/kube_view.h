#pragma once

/* What `brim kube serve` has seen and changed. The fields' names are columns and JSON keys. */

#include <stdbool.h>

#include "base/fields.h"

/* The kinds of a Change in the journal of `brim kube`. They are stored. */
typedef enum {
    KUBE_CHANGE_PUBLISH,  /* sets the resource of a node */
    KUBE_CHANGE_WITHDRAW, /* removes it */
    KUBE_CHANGE_RETRY,    /* annotates a node, so that the scheduler tries refused pods again */
    KUBE_CHANGE_KINDS,
} KubeChangeKind;

extern const char *const kube_change_names[KUBE_CHANGE_KINDS];

/* In cores, and NAN where unknown. */
typedef struct {
    char *name;
    double allocatable;
    double requested; /* this and the next two leave out batch pods */
    double used;
    double peak;
    double offer;
    double published; /* NAN while the node lacks the resource */
    double batch_requested;
    double batch_used;
    int64_t pods;
    int64_t batch_pods;
    int64_t warming_pods;
    bool stale;
} KubeNodeView;

extern const Field kube_node_view_fields[];

void kube_node_view_clear(KubeNodeView *view);
/* An array of KubeNodeView, which owns them. */
GArray *kube_node_views_new(void);
/* Their sums of allocatable, offer, batch_requested and warming_pods. */
KubeNodeView kube_node_views_sum(const GArray *views);

#define KUBE_PUBLISHING "publishing"
#define KUBE_STANDING_BY "standing-by"
#define KUBE_DRY_RUN "dry-run"
#define KUBE_STOPPED "stopped"

/* The counts are since `brim kube serve` started. */
typedef struct {
    double seen;    /* when it last ended a cycle; NAN if it never has */
    double sampled; /* when it last read usage */
    double interval;
    double risk;
    int64_t judged;       /* predicted peaks whose horizon has passed */
    int64_t violated;     /* those of them whose pods then needed some of the offer */
    int64_t waiting_pods; /* batch pods that are not bound */
    int64_t passed;       /* by the extender, as are the next two */
    int64_t refused;
    int64_t unknown_callers;
    int64_t writes;
    int64_t failed_writes;
    char mode[16]; /* one of the four above */
} KubeSummary;

extern const Field kube_summary_fields[];

/* For people, such as "brim offers 5 of 8 cores on 2 nodes, at a risk of 1%". */
char *kube_summary_describe(const KubeSummary *summary, const GArray *views);
