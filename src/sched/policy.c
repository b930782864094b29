#include "sched/policy.h"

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

Followed *policy_follow(Forecaster *forecaster, Resident *candidate)
{
    if (!candidate->own)
        candidate->own =
            forecaster_follow(forecaster, candidate->id, candidate->name, candidate->request);
    return candidate->own;
}

void policy_observe(Forecaster *forecaster, Residents running)
{
    for (size_t i = 0; i < running.count; i++) {
        const Resident *task = running.at[i];
        forecaster_observe(forecaster, task->own, task->served, task->request, task->series);
    }
    /* One that has ended is described first, or only survivors would be learned from. */
    for (size_t i = 0; i < running.count; i++)
        if (running.at[i]->has_ended)
            forecaster_forecast(forecaster, running.at[i]->own, NULL);
    for (size_t i = 0; i < running.count; i++)
        if (running.at[i]->has_ended)
            forecaster_end(forecaster, running.at[i]->own);
    forecaster_keep_up(forecaster);
}
