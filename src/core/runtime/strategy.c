#include "core/runtime/strategy.h"

#include <glib.h>
#include <math.h>

const char *const strategy_names[STRATEGIES] = {"last", "median", "mean", "weighted"};

void run_series_add(RunSeries *series, double seconds)
{
    memmove(series->newest + 1, series->newest, (STRATEGY_LAYERS - 1) * sizeof *series->newest);
    series->newest[0] = seconds;
    series->sum += seconds;
    series->count++;
}

static double median(const double *values, size_t count)
{
    double sorted[STRATEGY_LAYERS] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t place = i;
        for (; place && sorted[place - 1] > values[i]; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = values[i];
    }
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

static double weighted(const double *values, size_t count)
{
    double sum = 0, weights = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (double)(STRATEGY_LAYERS - i) * values[i];
        weights += (double)(STRATEGY_LAYERS - i);
    }
    return sum / weights;
}

double strategy_predict(Strategy strategy, const RunSeries *series)
{
    size_t recent = MIN(series->count, STRATEGY_LAYERS);
    if (!recent)
        return NAN;
    switch (strategy) {
    case STRATEGY_LAST:
        return series->newest[0];
    case STRATEGY_MEDIAN:
        return median(series->newest, recent);
    case STRATEGY_MEAN:
        return series->sum / (double)series->count;
    default:
        return weighted(series->newest, recent);
    }
}
