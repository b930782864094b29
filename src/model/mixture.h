#pragma once

/* A task's CPU use in one step (Verin, MIPT 2017): quota * x, where x is 0 with probability
 * p_zero, 1 with probability p_full, and otherwise has the density exp(-alpha * |x - mu|),
 * renormalised to [0, 1]. */
typedef struct {
    double quota; /* cores, 0 or more */
    double p_zero;
    double p_full;
    double mu;    /* in [0, 1] */
    double alpha; /* from MIXTURE_MIN_ALPHA to MIXTURE_MAX_ALPHA */
} Mixture;

#define MIXTURE_MIN_ALPHA 1e-3
#define MIXTURE_MAX_ALPHA 1e4

/* Exactly this many cores. */
Mixture mixture_constant(double cores);

double mixture_mean(const Mixture *mixture);
double mixture_variance(const Mixture *mixture);

/* The cumulant generating function at t, with the mean and variance that its derivatives give. */
typedef struct {
    double log_moment;
    double mean;
    double variance;
} Tilted;

Tilted mixture_tilt(const Mixture *mixture, double t);

/* The function exp(-rate * u) on [0, length], rate 0 or more: one side of the density. */
typedef struct {
    double mass;
    double mean;
    double variance;
} Slope;

Slope mixture_slope(double rate, double length);
/* The density of x at mu. */
double mixture_peak(const Mixture *mixture);
