#pragma once

/* Ways to decide whether one host takes the next task of its queue. */

#include "core/cpu/usage_learner.h"
#include "core/published/bashir.h"

/* All that a policy may know of a task. */
typedef struct {
    const char *id;
    int64_t name;
    double request;
    double served; /* cores, in the step that has just passed, as are the next two */
    float series[TRACE_SERIES];
    bool has_ended;
    void *own; /* the policy's, at first NULL; the host frees it with g_free */
} Resident;

typedef struct {
    Resident *const *at;
    size_t count;
} Residents;

typedef struct {
    double cores;
    double risk;
    PeakRules rules;
    UsageLearner *usage_learner; /* of the policy's method, for it alone */
    uint32_t seed;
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
} PolicyState;

struct Policy {
    const char *name;
    Knob knob;
    const char *method; /* that it forecasts with, or NULL */
    PeakRule *rule;
    size_t state_bytes;
    void (*open_step)(PolicyState *state, Residents running);
    /* If it agrees, or must because the host is empty, the task has started. */
    bool (*admits)(PolicyState *state, Resident *candidate, bool must);
    void (*close_step)(PolicyState *state, Residents running);
    void (*clear)(PolicyState *state); /* may be NULL */
};

extern const Policy policy_request, policy_borg, policy_percentile, policy_nsigma, policy_max;
extern const Policy policy_ratio, policy_verin, policy_brim;

/* NULL ends it. */
extern const Policy *const policies[];

double *policy_knob(PolicySetup *setup, Knob knob);
/* For a policy with a forecaster: follows a candidate, and reports a step. */
Followed *policy_follow(UsageLearner *usage_learner, Resident *candidate);
void policy_observe(UsageLearner *usage_learner, Residents running);
