/* Verin (MIPT, 2017): a task starts if, with it at its whole quota, overload is unlikely enough at
 * every horizon. Tasks are taken as independent, and nothing is calibrated. */

#include <math.h>

#include "core/published/policy.h"
#include "core/published/verin_sampler.h"

#define ROUNDING 1e-9

typedef struct {
    PolicyState base;
    GRand *random;
    double counted; /* what the tasks exceed with the stated risk, at the worst horizon */
    Sampler sampler;
} State;

static void open_step(PolicyState *base, Residents running)
{
    State *state = (State *)base;
    const PolicySetup *setup = &base->setup;
    state->random = state->random ? state->random : g_rand_new_with_seed(setup->seed);
    g_autofree ModelForecast *model_forecasts = g_new(ModelForecast, running.count);
    double quotas = 0;
    for (size_t i = 0; i < running.count; i++) {
        usage_learner_forecast(setup->usage_learner, running.at[i]->own, &model_forecasts[i]);
        quotas += running.at[i]->request;
    }
    state->counted = 0;
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS && state->counted < setup->cores;
         horizon++) {
        sampler_init(&state->sampler, setup->cores);
        for (size_t i = 0; i < running.count; i++)
            sampler_add(&state->sampler, &model_forecasts[i].use[horizon], state->random);
        state->counted = fmax(state->counted, sampler_point(&state->sampler, setup->risk));
    }
    state->counted = fmin(state->counted, quotas);
}

static bool admits(PolicyState *base, Resident *candidate, bool must)
{
    State *state = (State *)base;
    if (!must && state->counted + candidate->request > base->setup.cores + ROUNDING)
        return false;
    policy_follow(base->setup.usage_learner, candidate);
    state->counted += candidate->request;
    return true;
}

static void close_step(PolicyState *base, Residents running)
{
    policy_observe(base->setup.usage_learner, running);
}

static void clear(PolicyState *base)
{
    g_clear_pointer(&((State *)base)->random, g_rand_free);
}

const Policy policy_verin = {"verin",   KNOB_RISK, "net",      NULL, sizeof(State),
                             open_step, admits,    close_step, clear};
