#include "core/risk/ceiling.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>

#include "base/vectorised.h"

#define LEAST_UNITS (-1.0)
#define BIN_UNITS 0.005
/* Before any outcome: a new peak on one day in four, and larger ones exponentially rarer. */
#define PRIOR_NEW_PEAKS 0.25
#define PRIOR_SCALE 0.125
#define PRIOR_HORIZONS 100.0
/* Of the stated risk. One surprise breaks a whole horizon of predictions. */
#define AIM 0.7
/* Histories are kept in single precision. */
#define ROUNDING 1e-5

VECTORISED static float highest(const float *values, size_t count)
{
    float most = 0;
#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < count; i++)
        most = values[i] > most ? values[i] : most;
    return most;
}

Footing ceiling_footing(UsageHistories tenants, size_t warm_up, size_t history)
{
    g_autofree float *sums = g_new(float, history);
    size_t longest = usage_histories_sum(tenants, warm_up, history, sums);
    double apart = 0;
    for (size_t i = 0; i < tenants.count; i++) {
        if (tenants.at[i]->samples < warm_up)
            continue;
        size_t count = history;
        const float *cores = usage_history_latest(tenants.at[i], &count);
        float peak = highest(cores, count);
        apart += peak;
        /* Nothing shows that a newer task would have missed the peaks from before it came. */
        for (size_t step = history - longest; step < history - count; step++)
            sums[step] += peak;
    }
    double together = highest(sums, history);
    double requests = usage_histories_requests(tenants, SIZE_MAX);
    double unused = fmax(requests - together, 0.1 * together) / sqrt((double)MAX(tenants.count, 1));
    return (Footing){together * (1 + ROUNDING) + usage_histories_requests(tenants, warm_up),
                     fmax(0, apart - together) + unused / 2, requests};
}

void ceiling_observe(Ceiling *ceiling, double cores, double request)
{
    ceiling->use_passes_requests |= cores > request * (1 + ROUNDING);
}

void ceiling_learn(Ceiling *ceiling, Footing footing, double peak, double weight)
{
    double bin = ((peak - footing.reached) / footing.unit - LEAST_UNITS) / BIN_UNITS;
    ceiling->outcomes[(size_t)fmin(fmax(ceil(bin), 0), CEILING_BINS - 1)] += weight;
}

double ceiling_units(const Ceiling *ceiling, double risk)
{
    double seen = 0;
    for (size_t bin = 0; bin < CEILING_BINS; bin++)
        seen += ceiling->outcomes[bin];
    double above = seen, allowed = AIM * risk * (PRIOR_HORIZONS + seen), units = LEAST_UNITS;
    for (size_t bin = 0; bin < CEILING_BINS; bin++) {
        units = LEAST_UNITS + BIN_UNITS * (double)bin;
        above -= ceiling->outcomes[bin];
        if (above <= allowed &&
            above + PRIOR_HORIZONS * fmin(1, PRIOR_NEW_PEAKS * exp(-units / PRIOR_SCALE)) <=
                allowed)
            break;
    }
    return units;
}

double ceiling_predict(const Ceiling *ceiling, Footing footing, double units)
{
    double peak = fmax(footing.reached + units * footing.unit, 0);
    return ceiling->use_passes_requests ? peak : fmin(peak, footing.requests);
}
