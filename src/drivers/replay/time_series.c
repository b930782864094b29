#include "drivers/replay/time_series.h"

#include <glib.h>

static void double_bins(TimeSeries *time_series)
{
    for (size_t bin = 0; bin < TIME_SERIES_BINS; bin++) {
        size_t pair = 2 * bin;
        time_series->sums[bin] =
            pair < TIME_SERIES_BINS ? time_series->sums[pair] + time_series->sums[pair + 1] : 0;
        time_series->highs[bin] = pair < TIME_SERIES_BINS
                                      ? MAX(time_series->highs[pair], time_series->highs[pair + 1])
                                      : 0;
    }
    time_series->doublings++;
}

void time_series_add(TimeSeries *time_series, size_t step, double value)
{
    while (step >> time_series->doublings >= TIME_SERIES_BINS)
        double_bins(time_series);
    size_t bin = step >> time_series->doublings;
    time_series->latest = value + (step < time_series->steps ? time_series->latest : 0);
    time_series->steps = step + 1;
    time_series->sums[bin] += value;
    time_series->highs[bin] = MAX(time_series->highs[bin], time_series->latest);
}

size_t time_series_legs(const TimeSeries *time_series)
{
    return time_series->steps ? ((time_series->steps - 1) >> time_series->doublings) + 1 : 0;
}

Bin time_series_leg(const TimeSeries *time_series, size_t place)
{
    size_t first = place << time_series->doublings;
    double steps = (double)(MIN((place + 1) << time_series->doublings, time_series->steps) - first);
    return (Bin){(double)first + (steps - 1) / 2, time_series->sums[place] / steps,
                 time_series->highs[place]};
}
