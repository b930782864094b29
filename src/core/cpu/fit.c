#include "core/cpu/fit.h"

#include <math.h>

/* Sampling misreads a busy thread by a few percent either way. */
#define READING_ERROR 0.05

static double quota_above(double highest)
{
    /* Threads come in whole numbers, so a job that never passed n cores is unlikely to. */
    double threads = fmax(1, ceil(highest / (1 + READING_ERROR)));
    if (round(highest) > threads)
        threads = ceil(highest);
    return fmin(threads, 1.5 * highest + 0.01);
}

Mixture fit_mixture(const FitPoint *points, size_t count)
{
    double highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = fmax(highest, points[i].cores);
    Mixture mixture = {.quota = quota_above(highest), .alpha = MIXTURE_MAX_ALPHA};

    double zero = 0, full = 0, rest = 0, sum = 0, squares = 0, rest_count = 0;
    for (size_t i = 0; i < count; i++) {
        double x = points[i].cores / mixture.quota, weight = points[i].weight;
        if (x <= 0.01) {
            zero += weight;
        } else if (x >= 1 - READING_ERROR / 2) {
            full += weight;
        } else {
            rest += weight;
            sum += weight * x;
            squares += weight * x * x;
            rest_count += 1;
        }
    }
    mixture.p_zero = zero / (zero + full + rest);
    mixture.p_full = full / (zero + full + rest);
    if (rest > 0) {
        mixture.mu = sum / rest;
        double unseen = 0.15 * mixture.mu;
        double variance = fmax(0, squares / rest - mixture.mu * mixture.mu);
        variance += unseen * unseen / rest_count;
        mixture.alpha = fmin(sqrt(2 / variance), MIXTURE_MAX_ALPHA);
    }
    return mixture;
}
