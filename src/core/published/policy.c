#include "core/published/policy.h"

const Policy *const policies[] = {&policy_request, &policy_borg, &policy_percentile,
                                  &policy_nsigma,  &policy_max,  &policy_ratio,
                                  &policy_verin,   &policy_brim, NULL};

double *policy_knob(PolicySetup *setup, Knob knob)
{
    double *const knobs[] = {[KNOB_PHI] = &setup->rules.phi,
                             [KNOB_PERCENTILE] = &setup->rules.percentile,
                             [KNOB_SIGMAS] = &setup->rules.sigmas,
                             [KNOB_RISK] = &setup->risk};
    return knobs[knob];
}

Followed *policy_follow(UsageLearner *usage_learner, Resident *candidate)
{
    if (!candidate->own)
        candidate->own =
            usage_learner_follow(usage_learner, candidate->id, candidate->name, candidate->request);
    return candidate->own;
}

void policy_observe(UsageLearner *usage_learner, Residents running)
{
    for (size_t i = 0; i < running.count; i++) {
        const Resident *task = running.at[i];
        usage_learner_observe(usage_learner, task->own, task->served, task->request, task->series);
    }
    /* One that has ended is described first, or only survivors would be learned from. */
    for (size_t i = 0; i < running.count; i++)
        if (running.at[i]->has_ended)
            usage_learner_forecast(usage_learner, running.at[i]->own, NULL);
    for (size_t i = 0; i < running.count; i++)
        if (running.at[i]->has_ended)
            usage_learner_end(usage_learner, running.at[i]->own);
    usage_learner_keep_up(usage_learner);
}
