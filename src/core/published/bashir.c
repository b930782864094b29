#include "core/published/bashir.h"

#include <glib.h>
#include <gsl/gsl_statistics_float.h>
#include <math.h>
#include <stdint.h>

PeakRules peak_default_rules(double step)
{
    size_t history = (size_t)CLAMP(10 * 3600 / step, 1, PEAK_MOST_HISTORY);
    return (PeakRules){.phi = 0.9,
                       .percentile = 99,
                       .sigmas = 5,
                       .history = history,
                       .warm_up = MAX(history / 5, 1)};
}

double peak_requests(UsageHistories usages, const PeakRules *rules G_GNUC_UNUSED)
{
    return usage_histories_requests(usages, SIZE_MAX);
}

double peak_borg(UsageHistories usages, const PeakRules *rules)
{
    return rules->phi * peak_requests(usages, rules);
}

static double percentile_of(const UsageHistory *usage, const PeakRules *rules)
{
    float cores[PEAK_MOST_HISTORY];
    size_t count = rules->history;
    const float *latest = usage_history_latest(usage, &count);
    memcpy(cores, latest, count * sizeof *cores);
    double rank = rules->percentile / 100 * (double)(count - 1);
    size_t below = (size_t)rank, above = count - below - 1;
    float low = gsl_stats_float_select(cores, 1, count, below);
    float high = above ? gsl_stats_float_min(cores + below + 1, 1, above) : low;
    return low + (rank - (double)below) * (high - low);
}

double peak_percentile(UsageHistories usages, const PeakRules *rules)
{
    double sum = usage_histories_requests(usages, rules->warm_up);
    for (size_t i = 0; i < usages.count; i++)
        sum += usages.at[i]->samples < rules->warm_up ? 0 : percentile_of(usages.at[i], rules);
    return fmin(sum, peak_requests(usages, rules));
}

double peak_nsigma(UsageHistories usages, const PeakRules *rules)
{
    float sums[PEAK_MOST_HISTORY];
    size_t count = usage_histories_sum(usages, rules->warm_up, rules->history, sums);
    double mean = 0, square = 0;
    for (size_t step = rules->history - count; step < rules->history; step++) {
        mean += sums[step];
        square += (double)sums[step] * sums[step];
    }
    mean /= (double)MAX(count, 1);
    double deviation = sqrt(fmax(0, square / (double)MAX(count, 1) - mean * mean));
    return fmin(usage_histories_requests(usages, rules->warm_up) + mean + rules->sigmas * deviation,
                peak_requests(usages, rules));
}

double peak_max(UsageHistories usages, const PeakRules *rules)
{
    return fmax(peak_percentile(usages, rules), peak_nsigma(usages, rules));
}
