#pragma once

/* How run time follows a command's numbers and file sizes: a power law in each, fitted by Bayesian
 * regression, with the runs nearest in size counting most. */

#include "base/timing.h"

/* For runs of kind's shape, sets stretches[i] to the log of how much longer kind should take than
 * runs[i]. Returns the standard deviation that the fit leaves for the nearest of them. */
double scaling_fit(const Signature *signature, const Timing *const *runs, size_t count,
                   float *stretches);
