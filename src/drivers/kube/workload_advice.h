#pragma once

/* What the containers of a workload should request. The risk is the share of steps in which one
 * passes its CPU request, and the share of days on which any pod passes its memory request. No
 * limit is ever lowered, and no request is above its limit. */

#include "drivers/kube/workload_use.h"

/* Why a request is not what its use alone would make it. */
typedef enum {
    BOUND_NONE,
    BOUND_NEAR,    /* the change would be too small to restart pods for */
    BOUND_HISTORY, /* there is too little */
    BOUND_LIMIT,
    BOUND_LIMIT_RANGE,
    BOUND_AUTOSCALER,
    BOUND_BATCH,
    BOUND_QOS,
} RequestBound;

/* In cores or bytes. */
typedef struct {
    double need;    /* by use alone; NAN with too little history */
    double request; /* this and the limit are what to set, and 0 for none */
    double limit;
    double typical; /* these two are NAN with no samples */
    double highest;
    RequestBound bound;
} SizedResource;

typedef struct {
    const WorkloadContainer *container;
    const ContainerUse *use; /* or NULL */
    SizedResource of[KUBE_RESOURCES];
    double pods; /* that run now; where they come and go, the mean */
} SizedContainer;

typedef struct {
    const KubeWorkload *workload;
    GArray *containers; /* SizedContainer, for each of the workload's */
    KubeQos qos;
    KubeQos needed_qos; /* that it would have if its class did not hold the advice back */
    KubeQos new_qos;
} WorkloadAdvice;

typedef struct {
    double risk;
    bool may_change_qos;
} AdviceRules;

WorkloadAdvice workload_advise(const KubeWorkload *workload, const WorkloadUse *use,
                               AdviceRules rules);
void workload_advice_clear(WorkloadAdvice *advice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WorkloadAdvice, workload_advice_clear)

/* Whether a patch of the workload can change this container. */
bool workload_can_patch(const KubeWorkload *workload, const WorkloadContainer *container);
/* A strategic merge patch, or NULL if there is nothing that one can change. */
json_t *workload_advice_patch(const WorkloadAdvice *advice);
/* As Kubernetes spells it, such as 250m or 300Mi. */
char *workload_quantity(size_t resource, double amount);
