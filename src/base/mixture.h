#pragma once

#include <stddef.h>

/* A component of a mixture: a Laplace density exp(-alpha * |x - mu|), renormalised to [0, 1], with
 * its share of the probability. */
typedef struct {
    double mass;
    double mu;    /* in [0, 1] */
    double alpha; /* from MIXTURE_MIN_ALPHA to MIXTURE_MAX_ALPHA */
} Hump;

/* A task's CPU use in one step: quota * x. As Verin (MIPT, 2017) has it, x is 0 with probability
 * p_zero, 1 with probability p_full, and otherwise on a hump at mu. The last two members, which
 * may be left zero, are for bursts and for use beyond the quota. */
typedef struct {
    double quota; /* cores, 0 or more */
    double p_zero;
    double p_full;
    double mu;
    double alpha;
    Hump wide;
    double p_over; /* spread evenly from 1 to 2 */
} Mixture;

/* The range of a hump's alpha, from flat to as narrow as MIXTURE_STRIP. A judgement: outside it the
 * shape no longer changes in a way that matters. */
#define MIXTURE_MIN_ALPHA 1e-3
#define MIXTURE_MAX_ALPHA 1e4
/* For a likelihood, each atom counts as a uniform strip of x this wide, as in Verin's thesis. */
#define MIXTURE_STRIP 1e-4

/* A distribution that is always exactly this many cores. */
Mixture mixture_constant(double cores);
/* A distribution that is 0 with this probability, and otherwise follows mixture. */
Mixture mixture_or_zero(Mixture mixture, double probability);

double mixture_mean(const Mixture *mixture);
double mixture_variance(const Mixture *mixture);
/* The logarithm of the density at x, which is in quotas. */
double mixture_log_density(const Mixture *mixture, double x);
/* The probability of x or less; 0 below 0. */
double mixture_up_to(const Mixture *mixture, double x);

/* The quantile in cores: use is at most that with this probability. */
double mixture_quantile(const Mixture *mixture, double probability);

/* One exponential piece of the density, in quotas. It falls at rate from its value at peak, until
 * end. */
typedef struct {
    double peak;
    double end;
    double density;
    double rate;
} Side;

/* Two for each hump, and one for use beyond the quota. */
#define MIXTURE_SIDES 5

/* Fills sides with all of the distribution except its atoms, and returns their number. */
size_t mixture_sides(const Mixture *mixture, Side sides[MIXTURE_SIDES]);

/* The function exp(-rate * u) on [0, length], rate 0 or more. */
typedef struct {
    double mass;
    double mean;
    double variance;
} Slope;

Slope mixture_slope(double rate, double length);
