#pragma once

#include <stddef.h>

/* A share of the probability, with the density exp(-alpha * |x - mu|) renormalised to [0, 1]. */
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

#define MIXTURE_MIN_ALPHA 1e-3
#define MIXTURE_MAX_ALPHA 1e4
/* For a likelihood, each atom is a strip of x this wide. */
#define MIXTURE_STRIP 1e-4

/* Exactly this many cores. */
Mixture mixture_constant(double cores);
/* 0 with this probability, and otherwise as before. */
Mixture mixture_or_zero(Mixture mixture, double probability);

double mixture_mean(const Mixture *mixture);
double mixture_variance(const Mixture *mixture);
/* Of the density at x, which is in quotas. */
double mixture_log_density(const Mixture *mixture, double x);
/* The probability of x or less; 0 below 0. */
double mixture_up_to(const Mixture *mixture, double x);

/* The least cores that it stays within with this probability. */
double mixture_quantile(const Mixture *mixture, double probability);

/* A stretch of the density, in quotas: it falls at rate from its value at peak, until end. */
typedef struct {
    double peak;
    double end;
    double density;
    double rate;
} Side;

#define MIXTURE_SIDES 5

/* All but the atoms. Returns how many. */
size_t mixture_sides(const Mixture *mixture, Side sides[MIXTURE_SIDES]);

/* The function exp(-rate * u) on [0, length], rate 0 or more. */
typedef struct {
    double mass;
    double mean;
    double variance;
} Slope;

Slope mixture_slope(double rate, double length);
