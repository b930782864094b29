#include "core/runtime/estimate.h"

#include <math.h>

/* Slowdown comes mostly from short jobs that wait, so a job that might be short is given its
 * chance: a low quantile, and a part of that. Each wrong guess delays the oldest job, so the
 * estimate turns cautious as that one's wait grows. */
#define BOLD_ODDS 0.01
#define BOLD_SHARE 0.33
#define CAUTION_SECONDS (12.0 * 3600)
#define CAUTIOUS_QUANTILE 0.95
/* A late reservation leaves room for others, and costs the job that holds it little. */
#define RUNNING_QUANTILE 0.97

double estimate_waiting(const Duration *duration, double longest_wait)
{
    double odds = BOLD_ODDS * exp(longest_wait / CAUTION_SECONDS);
    double quantile = fmin(odds / (1 + odds), CAUTIOUS_QUANTILE);
    return duration_left(duration, 0, quantile) * pow(BOLD_SHARE, 1 - quantile / CAUTIOUS_QUANTILE);
}

double estimate_running(const Duration *duration, double elapsed)
{
    return elapsed + duration_left(duration, elapsed, RUNNING_QUANTILE);
}
