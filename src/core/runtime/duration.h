#pragma once

/* How long a job runs: a mixture of candidate times. Each has Laplace kernels in log time, from
 * sharp to wide, so the tails are heavy and the distribution function needs no logarithm. */

#include <stdbool.h>
#include <stddef.h>

/* The stored weights fix these sizes. 40 floats are five AVX vectors. */
#define DURATION_TIMES 40
#define DURATION_KERNELS 4

extern const float duration_rates[DURATION_KERNELS];

/* Zeroed memory is an unknown duration. */
typedef struct {
    float times[DURATION_TIMES];
    float weights[DURATION_KERNELS][DURATION_TIMES];
    size_t like_jobs;
    bool is_known;
} Duration;

/* One time, with about this standard deviation of log time around it. */
Duration duration_around(double seconds, double deviation, size_t like_jobs);

/* The probability of one of its times, over all kernels. */
float duration_weight(const Duration *duration, size_t time);
/* Raises the weight of each time to the power, and multiplies it by its factor. Some must stay. */
void duration_reweigh(Duration *duration, const float factors[DURATION_TIMES], float power);
/* Gives a share of the probability to one more time, in the place of the least likely. */
void duration_blend(Duration *duration, double seconds, double deviation, double share);

/* Each gives NAN for an unknown duration. */

/* The time with the highest expected accuracy, min(time, actual) / max(time, actual). */
double duration_best(const Duration *duration);
/* The probability of running for longer. */
double duration_survival(const Duration *duration, double seconds);
/* The quantile of the time still to run for a job that has run for elapsed seconds. */
double duration_left(const Duration *duration, double elapsed, double quantile);
/* The mean and standard deviation of log time. */
void duration_log_moments(const Duration *duration, double *mean, double *deviation);

/* Sets densities, of log time, for each kernel of each time at seconds. */
void duration_densities(const float *times, double seconds,
                        float densities[DURATION_KERNELS][DURATION_TIMES]);
