#include "runtime/duration.h"

#include <math.h>

/* The standard deviation of log time to expect before runs show it. */
static const double prior_deviation[LIKE_LEVELS] = {0.15, 0.4, 0.5, 1.0};

static Duration fit(double mean, double variance, size_t count, Likeness likeness)
{
    double n = (double)count, prior = prior_deviation[likeness];
    variance = (n * fmax(variance, 0) + prior * prior) / n * (1 + 1 / n);
    return (Duration){exp(mean), sqrt(3 * variance) / M_PI, count, likeness};
}

Duration duration_from_logs(double mean, double variance, size_t count)
{
    return count ? fit(mean, variance, count, LIKE_PROGRAM) : (Duration){.median = NAN};
}

Duration duration_predict(const Kin *kin)
{
    for (Likeness level = 0; level < LIKE_LEVELS; level++) {
        double weight = 1, weights = 0, sum = 0, squares = 0;
        size_t count = 0;
        for (size_t i = 0; i < kin[level].count; i++) {
            const Run *run = kin[level].runs[i];
            if (run->outcome != RUN_COMPLETE || !(run->profile.seconds > 0))
                continue;
            double x = log(run->profile.seconds);
            weights += weight;
            sum += weight * x;
            squares += weight * x * x;
            weight *= 0.9;
            count++;
        }
        if (count)
            return fit(sum / weights, squares / weights - pow(sum / weights, 2), count, level);
    }
    return (Duration){.median = NAN};
}

double duration_left(const Duration *duration, double elapsed, double quantile)
{
    if (isnan(duration->median))
        return NAN;
    double surviving = 1 / (1 + pow(elapsed / duration->median, 1 / duration->spread));
    /* A job that has outlived nearly all like jobs is not like them: only its age says anything. */
    if (surviving < 0.01)
        return elapsed * (pow(1 - quantile, -0.5) - 1);
    double odds = 1 / (surviving * (1 - quantile)) - 1;
    return fmax(0, duration->median * pow(odds, duration->spread) - elapsed);
}
