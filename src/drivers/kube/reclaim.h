#pragma once

/* What a Kubernetes cluster's nodes can lend to batch pods, and whether one more may come. It does
 * no I/O, reads no clock, and needs one thread at a time. Times are Unix seconds.
 *
 * A batch pod asks for the extended resource in place of CPU. Each node offers its capacity less
 * the predicted peak of all other pods. Batch pods are the scheduler's tasks, and that peak is
 * the other work beside them. */

#include "base/kube.h"
#include "core/sched/params.h"
#include "drivers/kube/usage.h"

typedef struct Reclaim Reclaim;
typedef struct ReclaimModel ReclaimModel; /* see reclaim_model.h */

/* All times are in seconds. */
typedef struct {
    double risk;
    double step;    /* peaks are those of the mean use in a step */
    double horizon; /* how far ahead the peak may lie */
    double warm_up; /* a pod with fewer samples counts at its request, or as its like */
    double stale;   /* an older sample says nothing of the present */
    double energy_weight;
    const GArray *specs; /* Node, from a cluster file, which must outlive it; or NULL */
} ReclaimRules;

/* A risk of 1%, steps of 5 minutes, a day ahead, 2 hours of warm-up, and stale after 5 minutes. */
ReclaimRules reclaim_default_rules(void);

/* It learns into the model, which must outlive it. With NULL it keeps one of its own. */
Reclaim *reclaim_new(const ReclaimRules *rules, ReclaimModel *model);
void reclaim_destroy(Reclaim *reclaim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reclaim, reclaim_destroy)

/* Tell it each object as the API server has it, in any order and as often as you like. It keeps no
 * pointer to one. A pod that is bound, resized or finished is just set again. */
void reclaim_set_node(Reclaim *reclaim, const KubeNode *given);
void reclaim_remove_node(Reclaim *reclaim, const char *name);
void reclaim_set_pod(Reclaim *reclaim, double now, const KubePod *given);
void reclaim_remove_pod(Reclaim *reclaim, const char *namespace, const char *name);
/* Around a whole new list of nodes, or of pods: the second removes those that were not set. */
void reclaim_begin_nodes(Reclaim *reclaim);
void reclaim_end_nodes(Reclaim *reclaim);
void reclaim_begin_pods(Reclaim *reclaim);
void reclaim_end_pods(Reclaim *reclaim);

/* One cycle: takes the latest samples, learns, and renews the predictions. Call it at least once a
 * step, with NULL if nothing could be read. To start warm, first call it for each step of the
 * past, oldest first, with that step's time as now. */
void reclaim_observe(Reclaim *reclaim, double now, const KubeUsage *usage);

/* A node as things stand, in cores unless it says otherwise. */
typedef struct {
    const char *name;  /* valid until the next change */
    double capacity;   /* allocatable */
    double requested;  /* as CPU, by all pods */
    double used;       /* by all but batch pods; NAN if it is stale */
    double peak;       /* predicted for that use; the requests if it is stale */
    double batch_used; /* NAN if it is stale */
    double sample_age; /* seconds; NAN if it has had no sample */
    int64_t held;      /* millicores, by batch pods that are bound or were just let through */
    int64_t offer;     /* millicores to publish, never below held */
    int64_t published; /* millicores, as last set; -1 if the node lacks the resource */
    int pods;          /* that are bound and not finished, batch ones included */
    int batch_pods;
    int warming_pods;
    bool is_stale;
} ReclaimNode;

/* All nodes as ReclaimNode, by name. Write a node's offer where it differs from what is published:
 * the two are equal while a change is too small to be worth a write. Then call reclaim_published,
 * so that it need not wait for the watch. */
GArray *reclaim_nodes(Reclaim *reclaim, double now);
/* False if it knows no such node. Ask again just before a write that lowers the resource. */
bool reclaim_node(Reclaim *reclaim, double now, const char *name, ReclaimNode *described);
void reclaim_published(Reclaim *reclaim, const char *name, int64_t millicores);

/* The extender's filter. It sets reasons[i] to NULL if the pod may go to node names[i], and else to
 * a constant sentence. Only batch pods are ever refused. One that passes counts on those nodes
 * until it is set as bound, is asked about again, or some seconds have passed. */
void reclaim_filter(Reclaim *reclaim, double now, const KubePod *pod, const char *const *names,
                    size_t count, const char **reasons);
/* The highest score that the scheduler takes from an extender. */
#define RECLAIM_BEST_SCORE 10
/* The extender's scores, from 0 to that: by energy with a cluster file. Without one, batch pods go
 * where most is spare, and other pods score 0 everywhere. */
void reclaim_prioritize(Reclaim *reclaim, double now, const KubePod *pod, const char *const *names,
                        size_t count, int *scores);

/* "namespace/name" of the pods that were refused everywhere and now have room, oldest first, and no
 * more than fit together. Each comes once for each refusal. Ask after each cycle, and after pods
 * were bound or have ended; it is cheap while nothing has changed. */
GPtrArray *reclaim_retries(Reclaim *reclaim, double now);

typedef struct {
    size_t passed; /* batch pods that the filter let through, since the start */
    size_t refused;
    size_t waiting;  /* refused, and not yet retried */
    size_t judged;   /* predicted peaks whose horizon has passed */
    size_t violated; /* those of them whose pods then needed some of the offer */
} ReclaimTotals;

ReclaimTotals reclaim_totals(const Reclaim *reclaim);
