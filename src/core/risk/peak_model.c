#include "core/risk/peak_model.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>

#include "base/vectorised.h"

/* The histogram's lowest margin and the width of its bins, in units. A judgement: the margin can be
 * negative at a high risk, and a bin is too narrow to affect savings. */
#define LEAST_UNITS (-1.0)
#define BIN_UNITS 0.005
/* The prior: a new peak comes in one horizon of four, larger margins are exponentially rarer with
 * this scale in units, and it weighs as much as this many outcomes. These and the other judgements
 * below were checked on the traces of docs/benchmarks.md. */
#define PRIOR_NEW_PEAKS 0.25
#define PRIOR_SCALE 0.125
#define PRIOR_HORIZONS 100.0
/* The share of the stated risk to aim at. A judgement: one unexpected peak violates a whole horizon
 * of predictions, so the measured rate varies widely and needs room. */
#define TARGET_SHARE 0.7
/* Unused requests count as at least this share of the past peak, so that the unit is never 0, and
 * they enter the unit with this weight. Both are judgements. */
#define LEAST_UNUSED 0.1
#define UNUSED_WEIGHT 0.5
/* The relative error to allow for, since histories are kept in single precision. */
#define ROUNDING 1e-5

VECTORISED static float highest(const float *values, size_t count)
{
    float most = 0;
#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < count; i++)
        most = values[i] > most ? values[i] : most;
    return most;
}

PeakBasis peak_model_basis(UsageHistories usages, size_t warm_up, size_t history)
{
    g_autofree float *sums = g_new(float, history);
    size_t longest = usage_histories_sum(usages, warm_up, history, sums);
    double apart = 0;
    for (size_t i = 0; i < usages.count; i++) {
        if (usages.at[i]->samples < warm_up)
            continue;
        size_t count = history;
        const float *cores = usage_history_latest(usages.at[i], &count);
        float peak = highest(cores, count);
        apart += peak;
        /* For the steps before a task came, assume that it would have been at its own peak. */
        for (size_t step = history - longest; step < history - count; step++)
            sums[step] += peak;
    }
    double together = highest(sums, history);
    double requests = usage_histories_requests(usages, SIZE_MAX);
    double unused =
        fmax(requests - together, LEAST_UNUSED * together) / sqrt((double)MAX(usages.count, 1));
    return (PeakBasis){together * (1 + ROUNDING) + usage_histories_requests(usages, warm_up),
                       fmax(0, apart - together) + UNUSED_WEIGHT * unused, requests};
}

void peak_model_observe(PeakModel *model, double cores, double request)
{
    model->use_passes_requests |= cores > request * (1 + ROUNDING);
}

void peak_model_learn(PeakModel *model, PeakBasis basis, double peak, double weight)
{
    double bin = ((peak - basis.past_peak) / basis.unit - LEAST_UNITS) / BIN_UNITS;
    model->outcomes[(size_t)fmin(fmax(ceil(bin), 0), PEAK_MODEL_BINS - 1)] += weight;
}

double peak_model_units(const PeakModel *model, double risk)
{
    double seen = 0;
    for (size_t bin = 0; bin < PEAK_MODEL_BINS; bin++)
        seen += model->outcomes[bin];
    double above = seen, allowed = TARGET_SHARE * risk * (PRIOR_HORIZONS + seen),
           units = LEAST_UNITS;
    for (size_t bin = 0; bin < PEAK_MODEL_BINS; bin++) {
        units = LEAST_UNITS + BIN_UNITS * (double)bin;
        above -= model->outcomes[bin];
        if (above <= allowed &&
            above + PRIOR_HORIZONS * fmin(1, PRIOR_NEW_PEAKS * exp(-units / PRIOR_SCALE)) <=
                allowed)
            break;
    }
    return units;
}

double peak_model_predict(const PeakModel *model, PeakBasis basis, double units)
{
    double peak = fmax(basis.past_peak + units * basis.unit, 0);
    return model->use_passes_requests ? peak : fmin(peak, basis.requests);
}
