#pragma once

/* How run time follows a command's numbers and file sizes: a power law in each, fitted by Bayesian
 * regression, with the runs nearest in size counting most. */

#include "base/timing.h"

/* For runs of the signature's shape, sets log_scales[i], which come zeroed, to the log of how much
 * longer the command should take than runs[i]. Returns the standard deviation that the fit leaves
 * for the nearest of them. */
double scaling_fit(const Signature *signature, const Timing *const *runs, size_t count,
                   float *log_scales);
