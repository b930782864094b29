#include "risk/ceiling.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>

#include "model/vectorised.h"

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

Footing ceiling_footing(Tenants tenants, size_t warm_up, size_t history)
{
    g_autofree float *sums = g_new(float, history);
    tenants_sum(tenants, warm_up, history, sums);
    double together = highest(sums, history), apart = 0, most = 0;
    for (size_t i = 0; i < tenants.count; i++) {
        size_t count = history;
        const float *cores = tenant_latest(tenants.at[i], &count);
        double peak = highest(cores, count);
        apart += tenants.at[i]->samples < warm_up ? 0 : peak;
        /* A request is no limit to a task that has passed it. */
        most += peak > tenants.at[i]->request * (1 + ROUNDING) ? INFINITY : tenants.at[i]->request;
    }
    double requests = tenants_requests(tenants, SIZE_MAX);
    double unused = fmax(requests - together, 0.1 * together) / sqrt((double)MAX(tenants.count, 1));
    return (Footing){together * (1 + ROUNDING) + tenants_requests(tenants, warm_up),
                     fmax(0, apart - together) + unused / 2, most};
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

double ceiling_predict(Footing footing, double units)
{
    return fmin(fmax(footing.reached + units * footing.unit, 0), footing.most);
}
