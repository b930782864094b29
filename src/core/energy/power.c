#include "core/energy/power.h"

#include <math.h>

#include "base/order.h"

/* The power above idle is shared among at least this many cores. A judgement: on a nearly idle
 * machine, a tiny job would otherwise be charged for all of the meter's noise. */
#define LEAST_BUSY 0.25

bool power_is_known(const PowerCurve *curve)
{
    return curve->count >= 2;
}

double power_at(const PowerCurve *curve, double load)
{
    if (!power_is_known(curve))
        return NAN;
    load = CLAMP(load, 0, 1);
    const double *terms = curve->terms;
    if (curve->is_cubic)
        return MAX(0, terms[0] + load * (terms[1] + load * (terms[2] + load * terms[3])));
    /* Points are usually evenly spaced, so the first guess is usually right. */
    size_t last = curve->count - 2, i = MIN((size_t)(load * (double)(last + 1)), last);
    while (i > 0 && curve->points[i].load > load)
        i--;
    while (i < last && curve->points[i + 1].load < load)
        i++;
    PowerPoint from = curve->points[i], to = curve->points[i + 1];
    double watts =
        from.watts + (to.watts - from.watts) * (load - from.load) / (to.load - from.load);
    return MAX(0, watts);
}

const PowerPoint *power_fall(const PowerCurve *curve)
{
    for (size_t i = 1; i < curve->count; i++)
        if (curve->points[i].watts < curve->points[i - 1].watts)
            return &curve->points[i];
    return NULL;
}

static int by_load(const void *a, const void *b)
{
    double left = ((const PowerPoint *)a)->load, right = ((const PowerPoint *)b)->load;
    return compare_numbers(left, right);
}

void power_sort(PowerCurve *curve)
{
    if (curve->count)
        qsort(curve->points, curve->count, sizeof *curve->points, by_load);
}

double power_price(const Node *node, double watts, double busy)
{
    double idle = power_at(&node->curve, 0);
    return fmin(idle, watts) / node->cores + MAX(0, watts - idle) / fmax(busy, LEAST_BUSY);
}
