#pragma once

/* A time still to come, by its median and its 5% and 95% points. It is taken as log-normal on each
 * side of the median. All are NAN where it is unknown. */

/* The 95% point of a normal distribution, in deviations. */
#define Z_95 1.645

/* For work that is done once at each of the three points. */
enum {
    LOW,
    MIDDLE,
    HIGH,
    LEANS
};

typedef struct {
    double low;
    double middle;
    double high;
} Spread;

Spread spread_unknown(void);
/* deviation is of log time. */
Spread spread_around(double middle, double deviation);
Spread spread_scaled(Spread spread, double factor);
/* Two estimates of one time, weighted by inverse variance. Either may be unknown. */
Spread spread_combined(Spread one, Spread other);
/* The probability of this time or less. */
double spread_up_to(Spread spread, double seconds);

/* Smooths the median, so that it does not jump. last is the one that was given that many seconds
 * ago, or NAN. */
Spread spread_steadied(Spread fresh, double last, double seconds);
