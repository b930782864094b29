#include "core/cpu/usage_window.h"

#include <math.h>

static void series_add(Series *series, float value, size_t age)
{
    memmove(series->latest + 1, series->latest, (SERIES_LATEST - 1) * sizeof value);
    series->latest[0] = value;
    series->sum += value;
    series->squares += (double)value * value;
    series->quick_average = age ? 0.5F * series->quick_average + 0.5F * value : value;
    series->slow_average = age ? 0.8F * series->slow_average + 0.2F * value : value;
}

void usage_window_add(UsageWindow *track, double cores, double request, const float *others)
{
    float use = (float)cores, change = track->age ? fabsf(use - track->cpu.latest[0]) : 0;
    track->request = request;
    track->swing += (change - track->swing) / (float)CLAMP(track->age, 1, 8);
    track->held_for = change > 0.1F * use + 0.01F * (float)request ? 0 : track->held_for + 1;
    track->peak = MAX(track->peak, use);
    track->low = track->age ? MIN(track->low, use) : use;
    series_add(&track->cpu, use, track->age);
    /* Bytes and shares alike come to a few units, whatever their scale. */
    for (size_t i = 0; i < track->other_count; i++)
        series_add(&track->others[i],
                   isnan(others[i]) ? track->others[i].latest[0] : asinhf(100 * others[i]),
                   track->age);
    track->class_peaks[0] = MAX(track->class_peaks[0], use);
    track->age++;
    if (usage_window_age_class(track->age) > usage_window_age_class(track->age - 1)) {
        track->class_peaks[1] = track->class_peaks[0];
        track->class_peaks[0] = 0;
    }
}

double usage_window_mean(const UsageWindow *track)
{
    return track->cpu.sum / (double)MAX(track->age, 1);
}

double usage_window_recent_peak(const UsageWindow *track)
{
    return MAX(track->class_peaks[0], track->class_peaks[1]);
}

size_t usage_window_age_class(size_t age)
{
    size_t doublings = g_bit_storage(age) - 1;
    return doublings ? 2 * doublings + (age >> (doublings - 1) & 1) : age;
}
