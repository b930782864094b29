#include "core/runtime/limit.h"

#include <math.h>

/* Like jobs that are submitted together pass their limit together, so the risk is divided by this
 * power of their number. Chosen on the public logs. */
#define BURST_POWER 0.25
/* Seconds for a slow start, such as on a busy file system. A judgement: a shorter limit would not
 * start a job any sooner. */
#define SLACK 120

double limit_with_slack(double seconds)
{
    return seconds + SLACK;
}

double limit_at_risk(const Duration *duration, size_t burst, double risk)
{
    return limit_with_slack(duration_left(duration, 0, 1 - risk / pow((double)burst, BURST_POWER)));
}

double limit_round(double seconds)
{
    double minutes = seconds / 60, step = minutes <= 30    ? 1
                                          : minutes <= 120 ? 5
                                          : minutes <= 600 ? 15
                                                           : 60;
    return 60 * step * ceil(minutes / step);
}
