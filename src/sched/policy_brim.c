/* As the queue admits live jobs: every task has a forecast, also before it starts; tasks may burst
 * together; and the risk is calibrated against what the host has seen. */

#include <math.h>

#include "risk/calibration.h"
#include "sched/cohort.h"
#include "sched/policy.h"
#include "sched/tally.h"

#define ROUNDING 1e-9
/* Of the host. A forecast that is this near was right, however sure it was. */
#define TOLERANCE 0.005

typedef struct {
    PolicyState base;
    Calibration calibration;
    Tally tally;
    Cohorts cohorts;
    bool is_full; /* so that what was served says too little of the demand */
} State;

static void forecast(const PolicyState *base, Resident *task, Mixture cores[FORECAST_HORIZONS])
{
    Prospect prospect;
    forecaster_forecast(base->setup.forecaster, policy_follow(base->setup.forecaster, task),
                        &prospect);
    prospect_for_admission(&prospect, cores);
}

static void open_step(PolicyState *base, Residents running)
{
    State *state = (State *)base;
    tally_reset(&state->tally, base->setup.cores,
                calibration_togetherness(&state->calibration, base->setup.risk));
    cohorts_reset(&state->cohorts, base->setup.risk);
    for (size_t i = 0; i < running.count; i++) {
        Mixture cores[FORECAST_HORIZONS];
        forecast(base, running.at[i], cores);
        cohorts_add(&state->cohorts, followed_track(running.at[i]->own), cores);
        tally_add(&state->tally, cores);
    }
}

static bool admits(PolicyState *base, Resident *candidate, bool must)
{
    State *state = (State *)base;
    Mixture cores[FORECAST_HORIZONS];
    forecast(base, candidate, cores);
    const Track *track = followed_track(candidate->own);
    double risk = calibration_risk(&state->calibration, base->setup.risk);
    if (!must &&
        (state->is_full || !cohorts_fit(&state->cohorts, track, cores, base->setup.cores) ||
         tally_risk(&state->tally, cores, risk) > risk))
        return false;
    cohorts_add(&state->cohorts, track, cores);
    tally_add(&state->tally, cores);
    return true;
}

static void close_step(PolicyState *base, Residents running)
{
    State *state = (State *)base;
    double cores = base->setup.cores, served = 0, requests = 0;
    for (size_t i = 0; i < running.count; i++) {
        served += running.at[i]->served;
        requests += running.at[i]->request;
    }
    double surprise = tally_above(&state->tally, served - TOLERANCE * cores);
    /* A host that is full counts as overloaded, unless each task has its whole request. */
    state->is_full = served > cores - ROUNDING && fabs(requests - cores) > ROUNDING;
    /* One task runs whatever the risk, so its overload says nothing about the forecasts. */
    if (running.count > 1)
        calibration_observe(&state->calibration, state->is_full, surprise, base->setup.risk);
    policy_observe(base->setup.forecaster, running);
}

static void clear(PolicyState *base)
{
    tally_clear(&((State *)base)->tally);
    cohorts_clear(&((State *)base)->cohorts);
}

const Policy policy_brim = {"brim",    KNOB_RISK, "brim",     NULL, sizeof(State),
                            open_step, admits,    close_step, clear};
