#pragma once

/* What the files behind reclaim.h share. */

#include "core/sched/scheduler.h"
#include "drivers/kube/reclaim.h"
#include "drivers/kube/reclaim_model.h"

/* The extended resource counts thousandths of a core. */
#define MILLICORES 1000.0
/* Room for a namespace, a slash and a name, at the longest that Kubernetes allows. */
#define POD_KEY_SIZE 320

/* The scheduler counts both exactly, as Kubernetes does, so neither is ever overcommitted. */
enum {
    COUNTED_MILLICORES,
    COUNTED_MEMORY
};

/* What decides where a pod fits. */
typedef struct {
    int64_t like;      /* a hash that like pods share */
    double cores;      /* requested as CPU */
    double millicores; /* of the extended resource; above 0 for a batch pod */
    double memory;
} PodRequest;

/* A prediction whose horizon has not passed. */
typedef struct {
    PeakBasis basis;
    double time;
    double peak;      /* so far, of the pods that were there */
    uint64_t arrival; /* of the latest pod then */
    size_t step;
    size_t sampled_steps;
    double limit; /* above which they need some of the offer; INFINITY if there was none */
} OpenPeak;

typedef struct {
    char *name;
    NodeState *state;
    const Node *spec;
    GPtrArray *pods;    /* the TrackedPods that count, in order of arrival */
    GArray *open_peaks; /* oldest first */
    double memory;      /* allocatable */
    double sampled_at;  /* NAN before the first sample */
    int64_t published;
    uint64_t listing; /* the latest in which it was set */
    uint64_t changed; /* the latest change that may have made room */
    int64_t refused;  /* a hash of the last request that a search for retries found no room for */

    /* These follow from the pods, and are renewed when is_due is set. */
    PeakBasis basis;
    double peak;
    double used;
    double batch_used;
    double requested;
    double other_memory; /* requested by all but batch pods */
    int batch_pods;
    int warming_pods;
    bool has_unseen_pod;
    bool is_due;

    bool is_known; /* else only pods or the extender have named it */
    int users;     /* the pods and the askers that point to it */
} TrackedNode;

/* A pod that is bound. */
typedef struct {
    char *key; /* namespace/name */
    char *uid;
    TrackedNode *node;
    PodRequest request;
    Task *task;            /* of a batch pod that counts */
    UsageHistory *history; /* of any other pod: its highest step in each bin */
    size_t bin;            /* the latest in the history */
    size_t steps;          /* in which it was sampled */
    size_t last_step;      /* of those */
    double peak;           /* of those */
    double raised;         /* cores, by resizes within the warm-up before raised_until */
    double raised_until;
    double bound_at;
    double sampled_at; /* NAN before the first sample */
    double cores;      /* at that sample */
    double step_cores; /* summed over the samples of the open step */
    struct {
        uint64_t cycle;
        double time;
        double cores;
        size_t containers;
    } reading; /* the sum of its containers' samples */
    size_t running_containers;
    uint64_t arrival;
    uint64_t listing;
    int step_samples;
    bool counts; /* it is not finished */
} TrackedPod;

/* A batch pod that the extender was asked about, and that is not known to be bound. */
typedef struct {
    char *key;
    char *uid;
    PodRequest request;
    GPtrArray *nodes; /* where it counts or, with no tasks, where it was refused */
    Task *tasks;      /* one for each node */
    double asked_at;
    uint64_t checked; /* the latest change that it was checked against */
    GList link;       /* in passed or in waiting */
} Asker;

struct Reclaim {
    ReclaimRules rules;
    Limits limits;
    ReclaimModel *model;
    ReclaimModel *own_model;
    Forecaster forecaster;
    Scheduler *scheduler;
    UsageWindow peers; /* as last recalled */
    GHashTable *specs; /* by name, and else by model */
    GHashTable *nodes; /* TrackedNode by name */
    GHashTable *pods;  /* TrackedPod by key */
    GHashTable *askers;
    GQueue passed; /* Askers, oldest first, as is the next */
    GQueue waiting;
    ReclaimTotals totals;

    size_t warm_up; /* in steps, as are the next two */
    size_t horizon;
    size_t bin_steps;
    size_t bins;         /* in a history */
    size_t step;         /* those that have ended */
    double step_index;   /* of the open step, from 1970; NAN before the first cycle */
    double tick_index;   /* the same for the scheduler's shorter step */
    double margin_units; /* that the risk takes */
    double sampled_at;   /* the newest sample of any pod */
    uint64_t cycles;
    uint64_t arrivals;
    uint64_t changes;
    uint64_t retried; /* the latest change when retries were last looked for */
    uint64_t node_listing;
    uint64_t pod_listing;
};

/* A sample from the future is of no more use than an old one: some clock is wrong. */
static inline bool is_fresh(const Reclaim *reclaim, double now, double sampled_at)
{
    return fabs(now - sampled_at) <= reclaim->rules.stale;
}

/* reclaim_objects.c */
void pod_key(char key[POD_KEY_SIZE], const char *namespace, const char *name);
PodRequest pod_request(const KubePod *pod);
/* A waiting task for a batch pod. */
Task pod_task(const Reclaim *reclaim, const PodRequest *request);
/* Adds the node if it is new. */
TrackedNode *tracked_node(Reclaim *reclaim, const char *name);
/* Drops those that are gone, and that nothing points to. */
void tracked_nodes_sweep(Reclaim *reclaim);

/* reclaim_offer.c */
bool tracked_node_is_stale(const Reclaim *reclaim, double now, const TrackedNode *node);
/* Brings its prediction, and what the scheduler knows of it, up to date. */
void tracked_node_renew(Reclaim *reclaim, double now, TrackedNode *node);

/* reclaim_askers.c */
/* Remembers a pod, which takes over nodes. With a task it counts on them, and else it waits. */
void asker_add(Reclaim *reclaim, double now, const KubePod *pod, GPtrArray *nodes,
               const Task *task);
/* Makes one that waits count on a node. */
void asker_promote(Reclaim *reclaim, double now, Asker *asker, TrackedNode *node, const Task *task);
/* It does nothing for a key that it does not know. */
void asker_drop(Reclaim *reclaim, const char *key);
void askers_expire(Reclaim *reclaim, double now);
