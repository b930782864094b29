/* A task starts while the capacity less the predicted peak covers its request. */

#include "core/published/policy.h"
#include "core/sched/node.h"

typedef struct {
    PolicyState base;
    double peak;
} State;

static void open_step(PolicyState *base, PolicyTasks running)
{
    g_autofree const UsageHistory **tenants = g_new(const UsageHistory *, running.count);
    for (size_t i = 0; i < running.count; i++)
        tenants[i] = running.at[i]->history;
    ((State *)base)->peak =
        base->policy->rule((UsageHistories){tenants, running.count}, &base->setup.rules);
}

static bool admits(PolicyState *base, PolicyTask *candidate, bool must)
{
    State *state = (State *)base;
    if (!must && state->peak + task_request(&candidate->task) > base->setup.cores + NODE_ROUNDING)
        return false;
    UsageHistory *tenant = candidate->history = usage_history_new(task_request(&candidate->task));
    state->peak += base->policy->rule((UsageHistories){(const UsageHistory *[]){tenant}, 1},
                                      &base->setup.rules);
    return true;
}

static void close_step(PolicyState *base, PolicyTasks running)
{
    for (size_t i = 0; i < running.count; i++) {
        PolicyTask *task = running.at[i];
        task->history =
            usage_history_add(task->history, 0, task->served, base->setup.rules.history);
    }
}

#define BY_PEAK(name, knob, rule)                                                                  \
    {                                                                                              \
        name, knob, NULL, rule, sizeof(State), open_step, admits, close_step, NULL                 \
    }

const Policy policy_request = BY_PEAK("request", KNOB_NONE, peak_requests);
const Policy policy_borg = BY_PEAK("borg", KNOB_PHI, peak_borg);
const Policy policy_percentile = BY_PEAK("percentile", KNOB_PERCENTILE, peak_percentile);
const Policy policy_nsigma = BY_PEAK("nsigma", KNOB_SIGMAS, peak_nsigma);
const Policy policy_max = BY_PEAK("max", KNOB_SIGMAS, peak_max);
