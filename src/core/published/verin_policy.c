/* Verin (MIPT, 2017): a task starts if, with it at its whole quota, overload is unlikely enough at
 * every horizon. Tasks are taken as independent, and nothing is calibrated. */

#include <math.h>

#include "core/published/policy.h"
#include "core/published/verin_sampler.h"

typedef struct {
    PolicyState base;
    GRand *random;
    Sampler sampler;
} State;

/* It counts what the tasks exceed with the stated risk, at the worst horizon. */
static void open_step(PolicyState *base, PolicyTasks running)
{
    State *state = (State *)base;
    const PolicySetup *setup = &base->setup;
    state->random = state->random ? state->random : g_rand_new_with_seed(setup->seed);
    g_autofree ModelForecast *forecasts = g_new(ModelForecast, running.count);
    double quotas = 0;
    for (size_t i = 0; i < running.count; i++) {
        TaskUsage *usage = &running.at[i]->task.usage;
        usage_learner_forecast(setup->learner, usage->examples, &usage->window, &forecasts[i]);
        quotas += task_request(&running.at[i]->task);
    }
    base->counted = 0;
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS && base->counted < setup->cores;
         horizon++) {
        sampler_init(&state->sampler, setup->cores);
        for (size_t i = 0; i < running.count; i++)
            sampler_add(&state->sampler, &forecasts[i].use[horizon], state->random);
        base->counted = fmax(base->counted, sampler_point(&state->sampler, setup->risk));
    }
    base->counted = fmin(base->counted, quotas);
}

static bool admits(PolicyState *base, PolicyTask *candidate, bool must)
{
    if (!policy_admits_request(base, candidate, must))
        return false;
    Task *task = &candidate->task;
    task->usage.examples =
        usage_learner_follow(base->setup.learner, (uint64_t)task->id, &task->usage.window);
    return true;
}

static void close_step(PolicyState *base, PolicyTasks running)
{
    Forecaster forecaster = {.learner = base->setup.learner};
    for (size_t i = 0; i < running.count; i++)
        forecaster_observe(&forecaster, &running.at[i]->task.usage, running.at[i]->served,
                           running.at[i]->series);
    for (size_t i = 0; i < running.count; i++)
        if (running.at[i]->has_ended)
            forecaster_end(&forecaster, &running.at[i]->task.usage);
    forecaster_keep_up(&forecaster);
}

static void clear(PolicyState *base)
{
    g_clear_pointer(&((State *)base)->random, g_rand_free);
}

const Policy policy_verin = {"verin",   KNOB_RISK, "net",      NULL, sizeof(State),
                             open_step, admits,    close_step, clear};
