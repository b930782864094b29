#include "core/cpu/verin_features.h"

#include <math.h>

static float *add_latest(float *row, const Series *series, size_t count, double unit)
{
    for (size_t i = 0; i < count; i++)
        *row++ = (float)(series->latest[i] / unit);
    return row;
}

static float *add_summary(float *row, const Series *series, size_t age, double unit)
{
    double count = (double)MAX(age, 1);
    row = add_latest(row, series, VERIN_WINDOW, unit);
    *row++ = (float)(series->sum / count / unit);
    *row++ = (float)(series->quick_average / unit);
    *row++ = (float)(series->slow_average / unit);
    *row++ =
        series->squares > 0 ? (float)(series->sum * series->sum / (count * series->squares)) : 1;
    return row;
}

size_t verin_last_5(const UsageWindow *window, const GroupStats *group_stats G_GNUC_UNUSED,
                    float *row, double *quota)
{
    *quota = window->request;
    return (size_t)(add_latest(row, &window->cpu, VERIN_WINDOW, *quota) - row);
}

size_t verin_last_16(const UsageWindow *window, const GroupStats *group_stats G_GNUC_UNUSED,
                     float *row, double *quota)
{
    *quota = window->request;
    return (size_t)(add_latest(row, &window->cpu, SERIES_LATEST, *quota) - row);
}

size_t verin_latest(const UsageWindow *window, const GroupStats *group_stats G_GNUC_UNUSED,
                    float *row, double *quota)
{
    *quota = window->request;
    float *next = add_latest(row, &window->cpu, 1, *quota);
    for (size_t i = 0; i < window->other_count; i++)
        next = add_latest(next, &window->others[i], 1, 1);
    return (size_t)(next - row);
}

size_t verin_all(const UsageWindow *window, const GroupStats *group_stats G_GNUC_UNUSED, float *row,
                 double *quota)
{
    *quota = window->request;
    float *next = add_summary(row, &window->cpu, window->age, *quota);
    *next++ = logf((float)window->request);
    *next++ = log1pf((float)window->age);
    for (size_t i = 0; i < window->other_count; i++)
        next = add_summary(next, &window->others[i], window->age, 1);
    return (size_t)(next - row);
}
