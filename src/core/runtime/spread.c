#include "core/runtime/spread.h"

#include <math.h>

/* Floors that keep logs and quotients finite: of seconds, and of a deviation of log time. */
#define TINY 1e-6
#define LEAST_DEVIATION 0.01
/* A change of estimate takes effect over about this share of the time left. A judgement: the
 * figure then counts down steadily, and is still right well before the end. */
#define LAG 0.1

Spread spread_unknown(void)
{
    return (Spread){NAN, NAN, NAN};
}

Spread spread_around(double middle, double deviation)
{
    return (Spread){middle * exp(-Z_95 * deviation), middle, middle * exp(Z_95 * deviation)};
}

Spread spread_scaled(Spread spread, double factor)
{
    return (Spread){spread.low * factor, spread.middle * factor, spread.high * factor};
}

static double log_ratio(double over, double under)
{
    return log(fmax(over, TINY) / fmax(under, TINY));
}

static double deviation_between(double low, double high)
{
    return fmax(log_ratio(high, low) / Z_95, LEAST_DEVIATION);
}

static double blend(double one, double other, double share)
{
    return fmax(one, TINY) * exp(share * log_ratio(other, one));
}

/* The range is not narrowed: both estimates go wrong when the machine's speed changes. */
Spread spread_combined(Spread one, Spread other)
{
    if (isnan(one.middle + other.middle))
        return isnan(one.middle) ? other : one;
    double ratio = deviation_between(other.low, other.high) / deviation_between(one.low, one.high);
    double share = 1 / (1 + ratio * ratio);
    Spread both = {blend(one.low, other.low, share), blend(one.middle, other.middle, share),
                   blend(one.high, other.high, share)};
    both.low = fmin(both.low, fmin(one.middle, other.middle));
    both.high = fmax(both.high, fmax(one.middle, other.middle));
    return both;
}

double spread_up_to(Spread spread, double seconds)
{
    if (isnan(spread.middle) || seconds <= 0)
        return isnan(spread.middle) ? NAN : 0;
    double deviation = seconds < spread.middle ? deviation_between(spread.low, spread.middle)
                                               : deviation_between(spread.middle, spread.high);
    return erfc(-log_ratio(seconds, spread.middle) / deviation / M_SQRT2) / 2;
}

Spread spread_steadied(Spread fresh, double last, double seconds)
{
    double expected = last - seconds;
    if (!(expected > 0 && fresh.middle > 0))
        return fresh;
    double kept = exp(-seconds / (LAG * fmin(expected, fresh.middle)));
    fresh.middle = fmin(fmax(blend(fresh.middle, expected, kept), fresh.low), fresh.high);
    return fresh;
}
