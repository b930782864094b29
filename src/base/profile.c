#include "base/profile.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* The width that bins start with. A judgement: a job of up to 16 seconds keeps this detail. */
#define FIRST_BIN_SECONDS 0.25

const Layout profile_bins_layout[] = {LAYOUT_NUMBERS(Profile, core_seconds, float, [64]), {0}};

static void widen(Profile *profile)
{
    float *bins = profile->core_seconds;
    for (size_t i = 0; i < PROFILE_BINS; i++)
        bins[i] = i < PROFILE_BINS / 2 ? bins[2 * i] + bins[2 * i + 1] : 0;
    profile->bin_seconds *= 2;
}

void profile_add(Profile *profile, double seconds, double cores)
{
    if (!(seconds > 0) || !isfinite(seconds * cores))
        return;
    if (profile->bin_seconds == 0)
        profile->bin_seconds = FIRST_BIN_SECONDS;
    double from = profile->seconds;
    double to = profile->seconds += seconds;
    while (to > PROFILE_BINS * profile->bin_seconds)
        widen(profile);
    double width = profile->bin_seconds;
    for (size_t i = (size_t)(from / width); i < PROFILE_BINS && (double)i * width < to; i++) {
        double start = (double)i * width;
        profile->core_seconds[i] += (float)(cores * (fmin(to, start + width) - fmax(from, start)));
    }
}

double profile_mean(const Profile *profile, double from, double to)
{
    /* Forecasts call this thousands of times, and fmin would be a call of its own. */
    double width = profile->bin_seconds, covered = MIN(profile->seconds, PROFILE_BINS * width);
    from = MAX(from, 0);
    to = MIN(to, covered);
    if (!(to > from))
        return NAN;
    double sum = 0;
    for (size_t i = (size_t)(from / width); i < PROFILE_BINS && (double)i * width < to; i++) {
        double start = (double)i * width, end = MIN(start + width, covered);
        bool is_whole = start >= from && end <= to;
        sum += profile->core_seconds[i] *
               (is_whole ? 1 : (MIN(to, end) - MAX(from, start)) / (end - start));
    }
    return sum / (to - from);
}
