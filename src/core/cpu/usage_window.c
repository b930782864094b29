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

double usage_window_fill(UsageWindow *window, double seconds, double cores, double step)
{
    window->open_seconds += seconds;
    window->open_core_seconds += seconds * cores;
    if ((float)window->open_seconds < (float)step)
        return NAN;
    double mean = window->open_core_seconds / window->open_seconds;
    window->open_seconds = window->open_core_seconds = 0;
    return mean;
}

void usage_window_add(UsageWindow *window, double cores, double request, const float *others)
{
    float use = (float)cores, change = window->age ? fabsf(use - window->cpu.latest[0]) : 0;
    window->request = request;
    window->swing += (change - window->swing) / (float)CLAMP(window->age, 1, 8);
    window->held_for = change > 0.1F * use + 0.01F * (float)request ? 0 : window->held_for + 1;
    window->peak = MAX(window->peak, use);
    window->low = window->age ? MIN(window->low, use) : use;
    series_add(&window->cpu, use, window->age);
    /* Bytes and shares alike come to a few units, whatever their scale. */
    for (size_t i = 0; i < window->other_count; i++)
        series_add(&window->others[i],
                   isnan(others[i]) ? window->others[i].latest[0] : asinhf(100 * others[i]),
                   window->age);
    window->class_peaks[0] = MAX(window->class_peaks[0], use);
    window->age++;
    if (usage_window_age_class(window->age) > usage_window_age_class(window->age - 1)) {
        window->class_peaks[1] = window->class_peaks[0];
        window->class_peaks[0] = 0;
    }
}

double usage_window_mean(const UsageWindow *window)
{
    return window->cpu.sum / (double)MAX(window->age, 1);
}

double usage_window_recent_peak(const UsageWindow *window)
{
    return MAX(window->class_peaks[0], window->class_peaks[1]);
}

size_t usage_window_age_class(size_t age)
{
    size_t doublings = g_bit_storage(age) - 1;
    return doublings ? 2 * doublings + (age >> (doublings - 1) & 1) : age;
}
