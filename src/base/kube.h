#pragma once

/* Kubernetes' nodes and pods, with only what brim uses of them. They are counted by reference and
 * do not change once made, so threads may share them. Text is never NULL, but "" where the object
 * has none. Times are Unix seconds, or NAN. */

#include <glib.h>
#include <stdbool.h>

/* Of labels and annotations, only those whose keys start with this are kept. */
#define KUBE_OWN_PREFIX "brim"
/* The extended resource that batch pods ask for in place of CPU, in millicores. */
#define KUBE_BATCH_CPU KUBE_OWN_PREFIX "/batch-cpu"

typedef struct {
    char *name;
    double amount;
} KubeAmount;

/* Amounts are 0 where none is stated, which is how Kubernetes counts them. */
typedef struct {
    double cores;
    double memory;        /* bytes */
    KubeAmount *extended; /* those with a slash in their names */
    size_t extended_count;
} KubeResources;

/* NAN if the resource is not named. */
double kube_extended(const KubeResources *resources, const char *name);
/* Adds it, or replaces its amount. */
void kube_extended_set(KubeResources *resources, const char *name, double amount);
void kube_resources_clear(KubeResources *resources);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KubeResources, kube_resources_clear)

typedef struct {
    char *name;
    char *namespace; /* "" for a node */
    char *uid;
    char *version; /* its resourceVersion */
    char **labels; /* KEY=VALUE; this and the next may be NULL */
    char **annotations;
    double created;
    double deleted; /* when its grace period ends, if it is being deleted */
} KubeMeta;

/* Each gives NULL if there is none. */
const char *kube_label(const KubeMeta *meta, const char *key);
const char *kube_annotation(const KubeMeta *meta, const char *key);

typedef struct {
    KubeMeta meta;
    KubeResources capacity;
    KubeResources allocatable;
    char *address;       /* its InternalIP */
    char *instance_type; /* the label node.kubernetes.io/instance-type */
    int kubelet_port;    /* 0 if not stated */
    bool is_ready;
    bool is_unschedulable; /* cordoned */
} KubeNode;

typedef enum {
    KUBE_PENDING,
    KUBE_RUNNING,
    KUBE_SUCCEEDED,
    KUBE_FAILED,
    KUBE_UNKNOWN
} KubePhase;
typedef enum {
    KUBE_BURSTABLE,
    KUBE_GUARANTEED,
    KUBE_BEST_EFFORT
} KubeQos;
/* A sidecar is an init container that keeps running. */
typedef enum {
    KUBE_MAIN,
    KUBE_SIDECAR,
    KUBE_INIT
} KubeRole;

typedef struct {
    char *name;
    KubeResources requests; /* as the spec has them */
    KubeResources limits;
    double started; /* of its present run; NAN unless it is running */
    int restarts;
    KubeRole role;
    bool was_oom_killed; /* in its present or its last run */
} KubeContainer;

typedef struct {
    KubeMeta meta;
    char *node;       /* "" until it is bound */
    char *owner_kind; /* of its controller, such as ReplicaSet */
    char *owner;
    /* What like pods share: the Deployment of a ReplicaSet and the CronJob of a Job, as their
     * names show them; else the owner; else "Pod" and its own name. */
    char *workload_kind;
    char *workload;
    /* As the scheduler counts them: with init containers, sidecars, overhead, pod-level resources
     * and resizes that are under way. */
    KubeResources requests;
    KubeContainer *containers; /* init containers and sidecars first, in their order */
    size_t container_count;
    double scheduled; /* when it was bound */
    double started;   /* when its kubelet took it */
    int priority;
    KubePhase phase;
    KubeQos qos;
    bool is_unschedulable; /* the scheduler has tried, and found no node */
} KubePod;

/* Whether it has ended for good, and so holds nothing on its node. */
bool kube_pod_is_finished(const KubePod *pod);

/* Blank ones, to fill in: times are NAN, and text is NULL until it is set from g_malloc. */
KubeNode *kube_node_new(void);
KubePod *kube_pod_new(void);
KubeNode *kube_node_ref(const KubeNode *node);
KubePod *kube_pod_ref(const KubePod *pod);
void kube_node_unref(KubeNode *node);
void kube_pod_unref(KubePod *pod);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeNode, kube_node_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubePod, kube_pod_unref)

/* 2, 1500m, 2k, 1e3, 1Gi. NAN if the text is no quantity; it may be infinite. */
double kube_quantity(const char *text);
