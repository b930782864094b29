#include "core/sched/gate.h"

#include <math.h>

#define ROUNDING 1e-9

bool gate_is_full(double cores, double served, double requested)
{
    return served > cores - ROUNDING && fabs(requested - cores) > ROUNDING;
}

void gate_open(Gate *gate, double cores, double risk)
{
    gate->cores = cores;
    gate->risk = risk;
    gate->tasks = 0;
    gate->quotas = 0;
    tally_reset(&gate->tally, cores,
                risk_controller_burst_headroom(&gate->experience.calibration, risk));
    cohorts_reset(&gate->cohorts, &gate->rises, risk);
}

void gate_clear(Gate *gate)
{
    tally_clear(&gate->tally);
    cohorts_clear(&gate->cohorts);
}

static double quota_of(const UsageWindow *track, const Mixture *next)
{
    return fmax(track->request, next->quota);
}

void gate_add(Gate *gate, const UsageWindow *track, const Mixture cores[FORECAST_HORIZONS])
{
    gate->tasks++;
    gate->quotas += quota_of(track, &cores[0]);
    cohorts_add(&gate->cohorts, track, cores);
    tally_add(&gate->tally, cores);
}

Bar gate_check(Gate *gate, const UsageWindow *track, const Mixture cores[FORECAST_HORIZONS])
{
    if (!gate->tasks)
        return BAR_NONE;
    if (gate->experience.is_full)
        return BAR_FULL;
    if (gate->quotas + quota_of(track, &cores[0]) <= gate->cores + ROUNDING)
        return BAR_NONE;
    if (!cohorts_fit(&gate->cohorts, track, cores, gate->cores))
        return BAR_COHORT;
    double risk = risk_controller_risk(&gate->experience.calibration, gate->risk);
    return tally_risk(&gate->tally, cores, risk) > risk ? BAR_RISK : BAR_NONE;
}

void gate_close(Gate *gate, double served, double requested)
{
    Experience *experience = &gate->experience;
    double surprise = tally_above(&gate->tally, served - GATE_TOLERANCE * gate->cores);
    experience->is_full = gate_is_full(gate->cores, served, requested);
    /* One task runs whatever the risk, so its overload says nothing about the forecasts. */
    if (gate->tasks > 1)
        risk_controller_observe(&experience->calibration, experience->is_full, surprise,
                                gate->risk);
}
