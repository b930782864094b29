/* The queue's own test of the next steps, and room for like tasks to rise together. */

#include "core/published/policy.h"
#include "core/sched/gate.h"

typedef struct {
    PolicyState base;
    Gate gate;
} State;

static void forecast(const PolicyState *base, Resident *task, Mixture cores[FORECAST_HORIZONS])
{
    ModelForecast model_forecast;
    usage_learner_forecast(base->setup.usage_learner,
                           policy_follow(base->setup.usage_learner, task), &model_forecast);
    model_forecast_for_admission(&model_forecast, cores);
}

static void open_step(PolicyState *base, Residents running)
{
    Gate *gate = &((State *)base)->gate;
    gate->rises = usage_learner_rises(base->setup.usage_learner);
    gate_open(gate, base->setup.cores, base->setup.risk);
    for (size_t i = 0; i < running.count; i++) {
        Mixture cores[FORECAST_HORIZONS];
        forecast(base, running.at[i], cores);
        gate_add(gate, followed_track(running.at[i]->own), cores);
    }
}

static bool admits(PolicyState *base, Resident *candidate, bool must)
{
    Gate *gate = &((State *)base)->gate;
    Mixture cores[FORECAST_HORIZONS];
    forecast(base, candidate, cores);
    const UsageWindow *track = followed_track(candidate->own);
    if (!must && gate_check(gate, track, cores))
        return false;
    gate_add(gate, track, cores);
    return true;
}

static void close_step(PolicyState *base, Residents running)
{
    double served = 0, requested = 0;
    for (size_t i = 0; i < running.count; i++) {
        served += running.at[i]->served;
        requested += running.at[i]->request;
    }
    gate_close(&((State *)base)->gate, served, requested);
    policy_observe(base->setup.usage_learner, running);
}

static void clear(PolicyState *base)
{
    gate_clear(&((State *)base)->gate);
}

const Policy policy_brim = {"brim",    KNOB_RISK, "brim",     NULL, sizeof(State),
                            open_step, admits,    close_step, clear};
