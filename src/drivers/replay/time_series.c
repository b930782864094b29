#include "drivers/replay/time_series.h"

#include <glib.h>

static void double_bins(TimeSeries *series)
{
    for (size_t bin = 0; bin < TIME_SERIES_BINS; bin++) {
        size_t pair = 2 * bin;
        series->sums[bin] =
            pair < TIME_SERIES_BINS ? series->sums[pair] + series->sums[pair + 1] : 0;
        series->highs[bin] =
            pair < TIME_SERIES_BINS ? MAX(series->highs[pair], series->highs[pair + 1]) : 0;
    }
    series->doublings++;
}

void time_series_add(TimeSeries *series, size_t step, double value)
{
    while (step >> series->doublings >= TIME_SERIES_BINS)
        double_bins(series);
    size_t bin = step >> series->doublings;
    series->latest = value + (step < series->steps ? series->latest : 0);
    series->steps = step + 1;
    series->sums[bin] += value;
    series->highs[bin] = MAX(series->highs[bin], series->latest);
}

size_t time_series_bins(const TimeSeries *series)
{
    return series->steps ? ((series->steps - 1) >> series->doublings) + 1 : 0;
}

Bin time_series_bin(const TimeSeries *series, size_t place)
{
    size_t first = place << series->doublings;
    double steps = (double)(MIN((place + 1) << series->doublings, series->steps) - first);
    return (Bin){(double)first + (steps - 1) / 2, series->sums[place] / steps,
                 series->highs[place]};
}
