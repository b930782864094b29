#pragma once

#include <gsl/gsl_rng.h>
#include <stddef.h>

#include "model/mixture.h"

#define SAMPLER_DRAWS 10000

/* P(sum of independent tasks' use > capacity) as Verin (MIPT, 2017) estimates it: from draws that
 * favour high use by (1 + use / quota)^2, weighted back. The baseline for tail_probability. */
double sampler_probability(const Mixture *tasks, size_t count, double capacity, size_t draws,
                           gsl_rng *random);
