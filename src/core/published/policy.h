#pragma once

/* A way to decide whether one host takes the next task of its queue. The published ones are the
 * baselines of `replay admit`. */

#include "core/published/bashir.h"
#include "core/sched/node.h"

/* All that a policy may know of a task. */
typedef struct {
    Task task;     /* first, so that a pointer to it is one to this */
    double served; /* cores, in the step that has just passed, as are the next two */
    float series[TRACE_SERIES];
    bool has_ended;
    UsageHistory *history; /* the policy's, at first NULL; the host frees it with g_free */
} PolicyTask;

typedef struct {
    PolicyTask *const *at;
    size_t count;
} PolicyTasks;

typedef struct {
    double cores;
    double risk;
    PeakRules rules;
    UsageLearner *learner; /* of the policy's method, for it alone */
    uint32_t seed;
    bool pauses; /* if the policy can */
} PolicySetup;

/* The one setting that trades utilization for overload. */
typedef enum {
    KNOB_NONE,
    KNOB_PHI,
    KNOB_PERCENTILE,
    KNOB_SIGMAS,
    KNOB_RISK,
} Knob;

typedef struct Policy Policy;

/* How each policy's state begins. The rest of it starts zeroed. */
typedef struct {
    const Policy *policy;
    PolicySetup setup;
    double counted; /* the cores at which a published policy counts the tasks that run */
} PolicyState;

struct Policy {
    const char *name;
    Knob knob;
    const char *method; /* that it forecasts with, or NULL */
    PeakRule *rule;
    size_t state_bytes;
    void (*open_step)(PolicyState *state, PolicyTasks running);
    /* If it agrees, or must because the host is empty, the task has started. */
    bool (*admits)(PolicyState *state, PolicyTask *candidate, bool must);
    void (*close_step)(PolicyState *state, PolicyTasks running);
    void (*clear)(PolicyState *state); /* may be NULL */
};

/* Takes the task if its request fits beside what is counted, and then counts it too. */
static inline bool policy_admits_request(PolicyState *state, PolicyTask *candidate, bool must)
{
    double counted = state->counted + task_request(&candidate->task);
    if (!must && counted > state->setup.cores + NODE_ROUNDING)
        return false;
    state->counted = counted;
    return true;
}

extern const Policy policy_request, policy_borg, policy_percentile, policy_nsigma, policy_max;
extern const Policy policy_ratio, policy_verin;
