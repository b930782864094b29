#include "io/formats/curve.h"

#include <math.h>
#include <stdbool.h>

#include "base/order.h"

GArray *curve_new(void)
{
    return g_array_new(false, false, sizeof(CurvePoint));
}

void curve_add(GArray *curve, double time, double value)
{
    if (isfinite(time) && isfinite(value))
        g_array_append_vals(curve, &(CurvePoint){time, value}, 1);
}

int curve_compare_times(const void *a, const void *b)
{
    const CurvePoint *first = a, *second = b;
    return compare_numbers(first->time, second->time);
}

void curve_settle(GArray *curve)
{
    g_array_sort(curve, curve_compare_times);
    CurvePoint *points = (CurvePoint *)curve->data;
    guint kept = 0;
    for (guint i = 0; i < curve->len; i++)
        if (i + 1 == curve->len || points[i + 1].time > points[i].time)
            points[kept++] = points[i];
    g_array_set_size(curve, kept);
}

const CurvePoint *curve_at(const GArray *curve, double time)
{
    const CurvePoint *points = (const CurvePoint *)curve->data;
    guint low = 0, high = curve->len;
    while (high - low > 1) {
        guint middle = low + (high - low) / 2;
        *(points[middle].time <= time ? &low : &high) = middle;
    }
    return curve->len ? &points[low] : NULL;
}
