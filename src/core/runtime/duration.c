#include "core/runtime/duration.h"

#include <math.h>

#include "base/vectorised.h"

/* By then the interval is as narrow as a float allows. */
#define MOST_SEARCH_STEPS 27
/* Smaller ratios count as this, which keeps their powers from going denormal and slow. */
#define LEAST_RATIO 1e-9F

/* From about 2% of the time to a factor of 2. They are powers of two, so powers_of only squares. */
const float duration_rates[DURATION_KERNELS] = {64, 16, 4, 2};

typedef struct {
    float ratio;                /* of the shorter time to the longer */
    float to[DURATION_KERNELS]; /* that ratio to the power of each rate */
} Powers;

INLINED float fourth_power(float x)
{
    float square = x < 1e-5F ? 0 : x * x;
    return square * square;
}

INLINED Powers powers_of(float a, float b)
{
    float ratio = (a < b ? a : b) / (a < b ? b : a);
    ratio = ratio < LEAST_RATIO ? LEAST_RATIO : ratio;
    float fourth = fourth_power(ratio), sixteenth = fourth_power(fourth);
    return (Powers){ratio, {fourth_power(sixteenth), sixteenth, fourth, ratio * ratio}};
}

/* A log-normal on a grid of 6 times to a deviation. A judgement: 5% goes to the widest kernel,
 * so that an overdue job keeps a tail. */
Duration duration_around(double seconds, double deviation, size_t like_jobs)
{
    Duration duration = {.like_jobs = like_jobs, .is_known = true};
    const int middle = DURATION_TIMES / 2;
    double total = 0;
    for (int i = 0; i < DURATION_TIMES; i++)
        total += exp(-pow((i - middle) / 6.0, 2) / 2);
    for (int i = 0; i < DURATION_TIMES; i++) {
        double z = (i - middle) / 6.0, weight = exp(-z * z / 2) / total;
        duration.times[i] = (float)(seconds * exp(z * fmin(deviation, 3)));
        duration.weights[1][i] = (float)(0.95 * weight);
        duration.weights[DURATION_KERNELS - 1][i] = (float)(0.05 * weight);
    }
    return duration;
}

float duration_weight(const Duration *duration, size_t time)
{
    float weight = 0;
    for (size_t k = 0; k < DURATION_KERNELS; k++)
        weight += duration->weights[k][time];
    return weight;
}

void duration_reweigh(Duration *duration, const float factors[DURATION_TIMES], float power)
{
    float scales[DURATION_TIMES], total = 0;
    for (size_t i = 0; i < DURATION_TIMES; i++) {
        float weight = duration_weight(duration, i);
        scales[i] = weight > 0 ? factors[i] * powf(weight, power - 1) : 0;
        total += scales[i] * weight;
    }
    for (size_t k = 0; k < DURATION_KERNELS; k++)
        for (size_t i = 0; i < DURATION_TIMES; i++)
            duration->weights[k][i] *= scales[i] / total;
}

void duration_blend(Duration *duration, double seconds, double deviation, double share)
{
    size_t place = 0, kernel = 0;
    for (size_t i = 1; i < DURATION_TIMES; i++)
        place = duration_weight(duration, i) <= duration_weight(duration, place) ? i : place;
    while (kernel + 1 < DURATION_KERNELS && deviation > 2 / duration_rates[kernel])
        kernel++;
    float kept = (float)(1 - share) / (1 - duration_weight(duration, place));
    for (size_t k = 0; k < DURATION_KERNELS; k++)
        for (size_t i = 0; i < DURATION_TIMES; i++)
            duration->weights[k][i] *= i == place ? 0 : kept;
    duration->times[place] = (float)seconds;
    duration->weights[kernel][place] = (float)share;
}

VECTORISED double duration_best(const Duration *duration)
{
    if (!duration->is_known)
        return NAN;
    /* A kernel of rate r at ratio q has the expected accuracy (r r q - r q^r) / (r r - 1). */
    float scores[DURATION_TIMES] = {0};
    for (size_t j = 0; j < DURATION_TIMES; j++) {
        float share[DURATION_KERNELS], linear = 0;
        for (size_t k = 0; k < DURATION_KERNELS; k++) {
            float rate = duration_rates[k];
            share[k] = duration->weights[k][j] * rate / (rate * rate - 1);
            linear += share[k] * rate;
        }
        for (size_t i = 0; linear > 1e-6F && i < DURATION_TIMES; i++) {
            Powers q = powers_of(duration->times[i], duration->times[j]);
            scores[i] += linear * q.ratio - share[0] * q.to[0] - share[1] * q.to[1] -
                         share[2] * q.to[2] - share[3] * q.to[3];
        }
    }
    size_t best = 0;
    for (size_t i = 1; i < DURATION_TIMES; i++)
        best = scores[i] > scores[best] ? i : best;
    return duration->times[best];
}

INLINED float survival(const Duration *duration, float seconds)
{
    const float(*weights)[DURATION_TIMES] = duration->weights;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < DURATION_TIMES; i++) {
        Powers q = powers_of(duration->times[i], seconds);
        float tail = (weights[0][i] * q.to[0] + weights[1][i] * q.to[1] + weights[2][i] * q.to[2] +
                      weights[3][i] * q.to[3]) /
                     2;
        float whole = weights[0][i] + weights[1][i] + weights[2][i] + weights[3][i];
        sum += seconds > duration->times[i] ? tail : whole - tail;
    }
    return sum;
}

VECTORISED double duration_survival(const Duration *duration, double seconds)
{
    return duration->is_known ? survival(duration, (float)seconds) : NAN;
}

/* The time by which the survival falls to level, which is at from or later. */
VECTORISED static double find_time(const Duration *duration, float from, float level)
{
    float low = duration->times[0], high = low;
    for (size_t i = 1; i < DURATION_TIMES; i++) {
        low = duration->times[i] < low ? duration->times[i] : low;
        high = duration->times[i] > high ? duration->times[i] : high;
    }
    low = fmaxf(from, low / 100);
    high = fmaxf(low, high) / sqrtf(level);
    /* Bisects on a log scale, until the interval is under 0.4% of the time still to run. */
    for (int step = 0; step < MOST_SEARCH_STEPS && high - low > 0.004F * (high - from); step++) {
        float middle = sqrtf(low) * sqrtf(high);
        *(survival(duration, middle) > level ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

double duration_left(const Duration *duration, double elapsed, double quantile)
{
    if (!duration->is_known)
        return NAN;
    double surviving = elapsed > 0 ? duration_survival(duration, elapsed) : 1;
    /* So far out only the widest kernel is left, and it has a closed form. */
    if (surviving < 1e-9)
        return elapsed * (pow(1 - quantile, -0.5) - 1);
    return fmax(0,
                find_time(duration, (float)elapsed, (float)(surviving * (1 - quantile))) - elapsed);
}

void duration_log_moments(const Duration *duration, double *mean, double *deviation)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; duration->is_known && i < DURATION_TIMES; i++) {
        double x = logf(duration->times[i]);
        for (size_t k = 0; k < DURATION_KERNELS; k++) {
            sum += duration->weights[k][i] * x;
            squares +=
                duration->weights[k][i] * (x * x + 2 / (duration_rates[k] * duration_rates[k]));
        }
    }
    *mean = duration->is_known ? sum : NAN;
    *deviation = sqrt(fabs(squares - *mean * *mean));
}

VECTORISED void duration_densities(const float *times, double seconds,
                                   float densities[DURATION_KERNELS][DURATION_TIMES])
{
    for (size_t i = 0; i < DURATION_TIMES; i++) {
        Powers q = powers_of(times[i], (float)seconds);
        for (size_t k = 0; k < DURATION_KERNELS; k++)
            densities[k][i] = duration_rates[k] / 2 * q.to[k];
    }
}
