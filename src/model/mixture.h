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
