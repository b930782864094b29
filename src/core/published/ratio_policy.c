/* Running tasks count as their requests times a high estimate of the host's use-to-request ratio,
 * and those that start in this step as their requests. */

#include <math.h>

#include "core/published/policy.h"

/* Steps, which are two hours of a usual trace. */
#define HISTORY 24

typedef struct {
    PolicyState base;
    double ratios[HISTORY];
    size_t steps;
} State;

static void open_step(PolicyState *base, PolicyTasks running)
{
    State *state = (State *)base;
    size_t count = MIN(state->steps, HISTORY);
    double mean = 0, square = 0;
    for (size_t i = 0; i < count; i++) {
        mean += state->ratios[i] / (double)count;
        square += state->ratios[i] * state->ratios[i] / (double)count;
    }
    double ratio = mean + base->setup.rules.sigmas * sqrt(fmax(0, square - mean * mean));
    base->counted = 0;
    for (size_t i = 0; i < running.count; i++)
        base->counted += task_request(&running.at[i]->task) * (count > 1 ? fmin(ratio, 1) : 1);
}

static void close_step(PolicyState *base, PolicyTasks running)
{
    State *state = (State *)base;
    double served = 0, requests = 0;
    for (size_t i = 0; i < running.count; i++) {
        served += running.at[i]->served;
        requests += task_request(&running.at[i]->task);
    }
    state->ratios[state->steps++ % HISTORY] = running.count ? served / requests : 1;
}

const Policy policy_ratio = {"ratio",   KNOB_SIGMAS,           NULL,       NULL, sizeof(State),
                             open_step, policy_admits_request, close_step, NULL};
