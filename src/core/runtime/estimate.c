#include "core/runtime/estimate.h"

#include <math.h>

/* Slowdown comes mostly from short jobs that wait, so a waiting job is estimated low: at the
 * quantile with odds BOLD_ODDS, times BOLD_SHARE. Each underestimate delays the oldest job, so the
 * odds grow e-fold for each CAUTION_SECONDS that it has waited, up to CAUTIOUS_QUANTILE. All five
 * constants were chosen on replays of KTH-SP2 and CTC-SP2, by the mean over 8 seeds of the scorer.
 */
#define BOLD_ODDS 0.03
#define BOLD_SHARE 0.15
#define CAUTION_SECONDS (14.0 * 3600)
/* The high end of the range that brim shows. */
#define CAUTIOUS_QUANTILE 0.95
/* A running job is estimated high. That puts the reservation late, which leaves room to backfill.
 */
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
