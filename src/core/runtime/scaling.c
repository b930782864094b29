#include "core/runtime/scaling.h"

#include <math.h>

/* Time is expected to grow in step with a file or a large count. A small number is as often an
 * index or a level, and must show its effect first. */
#define LARGE_AMOUNT 1024.0
#define EXPONENT_VARIANCE 0.5
#define NOISE_VARIANCE 0.01
#define LARGEST_STRETCH 12.0

typedef struct {
    size_t slots;
    double prior[SIGNATURE_SIZES];
    double gaps[TIMINGS_AT_LEVEL][SIGNATURE_SIZES]; /* the log of the run's size over the job's */
    double weights[TIMINGS_AT_LEVEL];
    double logs[TIMINGS_AT_LEVEL];
    size_t count;
} Sample;

/* The last unknown is the intercept. */
typedef struct {
    double values[SIGNATURE_SIZES + 1];
    double covariance[SIGNATURE_SIZES + 1][SIGNATURE_SIZES + 1];
} Fit;

static double gap_of(double size, double own)
{
    return size > 0 && own > 0 && size != own ? CLAMP(log(size / own), -50, 50) : 0;
}

static void add_slot(Sample *sample, const Timing *const *runs, size_t slot, double own)
{
    double largest = 0;
    for (size_t i = 0; i < sample->count; i++) {
        double size = runs[i]->signature.sizes[slot];
        sample->gaps[i][sample->slots] = gap_of(size, own);
        if (sample->gaps[i][sample->slots] != 0)
            largest = fmax(largest, fmin(size, own));
    }
    if (largest > 0)
        sample->prior[sample->slots++] = largest >= LARGE_AMOUNT;
}

/* Takes the runs one at a time, as a Kalman filter does. */
static Fit fit_with(const Sample *sample, double noise)
{
    size_t size = sample->slots + 1;
    double large = 0;
    for (size_t j = 0; j < sample->slots; j++)
        large += sample->prior[j];
    Fit fit = {0};
    for (size_t j = 0; j < size; j++) {
        fit.values[j] = j < sample->slots ? sample->prior[j] / fmax(large, 1) : 0;
        fit.covariance[j][j] = j < sample->slots ? EXPONENT_VARIANCE : 1e4;
    }
    for (size_t i = 0; i < sample->count; i++) {
        double x[SIGNATURE_SIZES + 1], gain[SIGNATURE_SIZES + 1] = {0};
        double miss = sample->logs[i], variance = noise / sample->weights[i];
        for (size_t j = 0; j < size; j++)
            x[j] = j < sample->slots ? sample->gaps[i][j] : 1;
        for (size_t j = 0; j < size; j++) {
            for (size_t k = 0; k < size; k++)
                gain[j] += fit.covariance[j][k] * x[k];
            miss -= fit.values[j] * x[j];
            variance += gain[j] * x[j];
        }
        for (size_t j = 0; j < size; j++) {
            fit.values[j] += gain[j] * miss / variance;
            for (size_t k = 0; k < size; k++)
                fit.covariance[j][k] -= gain[j] * gain[k] / variance;
        }
    }
    return fit;
}

static double stretch_of(const Sample *sample, const Fit *fit, size_t run)
{
    double stretch = 0;
    for (size_t j = 0; j < sample->slots; j++)
        stretch -= fit->values[j] * sample->gaps[run][j];
    return CLAMP(stretch, -LARGEST_STRETCH, LARGEST_STRETCH);
}

static double noise_left_by(const Sample *sample, const Fit *fit)
{
    double squares = NOISE_VARIANCE;
    for (size_t i = 0; i < sample->count; i++)
        squares +=
            sample->weights[i] *
            pow(sample->logs[i] + stretch_of(sample, fit, i) - fit->values[sample->slots], 2);
    return squares / fmax((double)sample->count - (double)sample->slots, 1);
}

double scaling_fit(const Signature *signature, const Timing *const *runs, size_t count,
                   float *stretches)
{
    Sample sample = {.count = count};
    memset(stretches, 0, count * sizeof *stretches);
    for (size_t slot = 0; slot < SIGNATURE_SIZES; slot++)
        add_slot(&sample, runs, slot, signature->sizes[slot]);
    if (!sample.slots)
        return 0;
    double distances[TIMINGS_AT_LEVEL] = {0};
    size_t nearest = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < sample.slots; j++)
            distances[i] += fabs(sample.gaps[i][j]);
        nearest = distances[i] < distances[nearest] ? i : nearest;
    }
    for (size_t i = 0; i < count; i++) {
        sample.weights[i] = 1 / (1 + pow(distances[i] - distances[nearest], 2));
        sample.logs[i] = log(runs[i]->seconds);
    }
    Fit fit = fit_with(&sample, NOISE_VARIANCE);
    fit = fit_with(&sample, noise_left_by(&sample, &fit));
    for (size_t i = 0; i < count; i++)
        stretches[i] = (float)stretch_of(&sample, &fit, i);
    double variance = 0;
    for (size_t j = 0; j < sample.slots; j++)
        for (size_t k = 0; k < sample.slots; k++)
            variance += sample.gaps[nearest][j] * fit.covariance[j][k] * sample.gaps[nearest][k];
    return sqrt(fmax(variance, 0));
}
