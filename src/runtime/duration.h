#pragma once

#include "model/run.h"

/* How long a job runs: a log-logistic distribution, which has a heavy tail and can be conditioned
 * in closed form. */
typedef struct {
    double median; /* NAN when nothing is known */
    double spread; /* the scale of the logarithm */
    size_t like_jobs;
    Likeness likeness;
} Duration;

/* kin has one entry for each level of likeness. */
Duration duration_predict(const Kin *kin);
/* From the mean and variance of the logarithms of count run times. */
Duration duration_from_logs(double mean, double variance, size_t count);

/* The quantile of the time still to run for a job that has run for elapsed seconds, or NAN. */
double duration_left(const Duration *duration, double elapsed, double quantile);
