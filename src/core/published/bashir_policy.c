/* A task starts while the capacity less the predicted peak covers its request. */

#include "core/published/policy.h"

static void open_step(PolicyState *base, PolicyTasks running)
{
    g_autofree const UsageHistory **histories = g_new(const UsageHistory *, running.count);
    for (size_t i = 0; i < running.count; i++)
        histories[i] = running.at[i]->history;
    base->counted =
        base->policy->rule((UsageHistories){histories, running.count}, &base->setup.rules);
}

static bool admits(PolicyState *base, PolicyTask *candidate, bool must)
{
    if (!must && base->counted + task_request(&candidate->task) > base->setup.cores + NODE_ROUNDING)
        return false;
    UsageHistory *history = candidate->history = usage_history_new(task_request(&candidate->task));
    base->counted += base->policy->rule((UsageHistories){(const UsageHistory *[]){history}, 1},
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
        name, knob, NULL, rule, sizeof(PolicyState), open_step, admits, close_step, NULL           \
    }

const Policy policy_request = BY_PEAK("request", KNOB_NONE, peak_requests);
const Policy policy_borg = BY_PEAK("borg", KNOB_PHI, peak_borg);
const Policy policy_percentile = BY_PEAK("percentile", KNOB_PERCENTILE, peak_percentile);
const Policy policy_nsigma = BY_PEAK("nsigma", KNOB_SIGMAS, peak_nsigma);
const Policy policy_max = BY_PEAK("max", KNOB_SIGMAS, peak_max);
