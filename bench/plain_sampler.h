#pragma once

#include <gsl/gsl_rng.h>

#include "base/mixture.h"

/* Verin's importance sampler, with every task drawn anew for every draw. */
double plain_sampler_probability(const Mixture *tasks, size_t count, double capacity, size_t draws,
                                 gsl_rng *random);
