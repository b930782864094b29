#pragma once

/* A cluster's workloads: what owns its pods, and what the next pods will ask for. */

#include "drivers/kube/objects.h"

/* The kinds whose pod templates brim can patch. */
typedef struct {
    const char *name;       /* such as "Deployment"; NULL ends the table */
    const char *short_name; /* as kubectl has it */
    const char *group;      /* its API path */
    const char *plural;
    const char *pod_spec;   /* the path of its template's spec */
    const char *pod_ending; /* a pattern for what its pods' names add to its own */
    bool is_periodic;       /* its pods come and go */
} WorkloadKind;

extern const WorkloadKind workload_kinds[];
/* By any of the spellings that kubectl takes; NULL if there is none. */
const WorkloadKind *workload_kind_named(const char *name);

enum {
    KUBE_CPU,
    KUBE_MEMORY,
    KUBE_RESOURCES,
};

/* "cpu" and "memory". */
extern const char *const kube_resource_names[KUBE_RESOURCES];

/* One resource of a container, in cores or bytes, with the defaults that a new pod gets. Each is 0
 * where there is none. */
typedef struct {
    double request;
    double limit;
    double least;      /* the lowest request that the namespace's LimitRanges allow */
    double most;       /* their highest limit */
    double most_ratio; /* of the limit to the request */
    bool is_scaled_on; /* an autoscaler goes by use as a share of the request */
} Allotment;

typedef struct {
    char *name;
    Allotment of[KUBE_RESOURCES];
    KubeRole role;
    bool is_in_template; /* else only the newest pod has it, as when it is injected */
} WorkloadContainer;

typedef struct {
    char *kind;
    char *namespace;
    char *name;
    const WorkloadKind *patchable; /* NULL if it is known only by its pods */
    GArray *containers;            /* WorkloadContainer */
    GPtrArray *pods;               /* KubePod, finished ones included */
    const KubePod *newest;         /* of those, or NULL */
    bool has_pod_resources;        /* it states them for the whole pod */
    bool is_batch;                 /* it asks for brim's resource in place of CPU */
} KubeWorkload;

typedef struct Workloads Workloads;

/* With no workload. */
Workloads *workloads_new(void);
void workloads_destroy(Workloads *workloads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workloads, workloads_destroy)

/* Call these in this order. limit_ranges holds json_t, of any namespaces. */
void workloads_add_controller(Workloads *workloads, const WorkloadKind *kind, const json_t *object,
                              const GPtrArray *limit_ranges);
void workloads_add_pod(Workloads *workloads, const KubePod *pod);
void workloads_add_autoscaler(Workloads *workloads, const json_t *autoscaler);

/* KubeWorkload, in the order in which they came. */
const GPtrArray *workloads_all(const Workloads *workloads);
/* Each gives NULL if there is none. */
const KubeWorkload *workloads_find(const Workloads *workloads, const char *kind,
                                   const char *namespace, const char *name);
const KubePod *workloads_find_pod(const Workloads *workloads, const char *namespace,
                                  const char *name);
/* A pod that is gone goes by its name. */
const KubeWorkload *workloads_owner_of(const Workloads *workloads, const char *namespace,
                                       const char *pod);
WorkloadContainer *workload_container(const KubeWorkload *workload, const char *name);
