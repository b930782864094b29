#include "core/runtime/scaling.h"

#include <math.h>

/* These priors are judgements. Time is expected to grow in proportion to a file size or a count of
 * LARGE_AMOUNT or more. A smaller number is as often an index or a level, so its exponent starts
 * at 0. */
#define LARGE_AMOUNT 1024.0
/* Of each exponent: wide enough for constant and for quadratic time. */
#define EXPONENT_VARIANCE 0.5
/* Of log time, until the fit shows it: runs repeat within about 10%. */
#define NOISE_VARIANCE 0.01
/* No run is scaled by more than e to this power, which turns a second into two days. */
#define LARGEST_LOG_SCALE 12.0

typedef struct {
    size_t slots;
    double prior[SIGNATURE_SIZES];
    double gaps[TIMINGS_AT_LEVEL][SIGNATURE_SIZES]; /* the log of the run's size over the job's */
    double weights[TIMINGS_AT_LEVEL];
    double logs[TIMINGS_AT_LEVEL];
    size_t count;
} Observations;

/* The last unknown is the intercept. */
typedef struct {
    double values[SIGNATURE_SIZES + 1];
    double covariance[SIGNATURE_SIZES + 1][SIGNATURE_SIZES + 1];
} Posterior;

static double gap_of(double size, double own)
{
    return size > 0 && own > 0 && size != own ? CLAMP(log(size / own), -50, 50) : 0;
}

static void add_slot(Observations *data, const Timing *const *runs, size_t slot, double own)
{
    double largest = 0;
    for (size_t i = 0; i < data->count; i++) {
        double size = runs[i]->signature.sizes[slot];
        data->gaps[i][data->slots] = gap_of(size, own);
        if (data->gaps[i][data->slots] != 0)
            largest = fmax(largest, fmin(size, own));
    }
    if (largest > 0)
        data->prior[data->slots++] = largest >= LARGE_AMOUNT;
}

/* Takes the runs one at a time, as a Kalman filter does. */
static Posterior fit_with(const Observations *data, double noise)
{
    size_t size = data->slots + 1;
    double large = 0;
    for (size_t j = 0; j < data->slots; j++)
        large += data->prior[j];
    Posterior fit = {0};
    for (size_t j = 0; j < size; j++) {
        fit.values[j] = j < data->slots ? data->prior[j] / fmax(large, 1) : 0;
        fit.covariance[j][j] = j < data->slots ? EXPONENT_VARIANCE : 1e4;
    }
    for (size_t i = 0; i < data->count; i++) {
        double x[SIGNATURE_SIZES + 1], gain[SIGNATURE_SIZES + 1] = {0};
        double miss = data->logs[i], variance = noise / data->weights[i];
        for (size_t j = 0; j < size; j++)
            x[j] = j < data->slots ? data->gaps[i][j] : 1;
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

static double log_scale_of(const Observations *data, const Posterior *fit, size_t run)
{
    double log_scale = 0;
    for (size_t j = 0; j < data->slots; j++)
        log_scale -= fit->values[j] * data->gaps[run][j];
    return CLAMP(log_scale, -LARGEST_LOG_SCALE, LARGEST_LOG_SCALE);
}

static double noise_left_by(const Observations *data, const Posterior *fit)
{
    double squares = NOISE_VARIANCE;
    for (size_t i = 0; i < data->count; i++)
        squares += data->weights[i] *
                   pow(data->logs[i] + log_scale_of(data, fit, i) - fit->values[data->slots], 2);
    return squares / fmax((double)data->count - (double)data->slots, 1);
}

double scaling_fit(const Signature *signature, const Timing *const *runs, size_t count,
                   float *log_scales)
{
    Observations data = {.count = count};
    for (size_t slot = 0; slot < SIGNATURE_SIZES; slot++)
        add_slot(&data, runs, slot, signature->sizes[slot]);
    if (!data.slots)
        return 0;
    double distances[TIMINGS_AT_LEVEL] = {0};
    size_t nearest = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < data.slots; j++)
            distances[i] += fabs(data.gaps[i][j]);
        nearest = distances[i] < distances[nearest] ? i : nearest;
    }
    for (size_t i = 0; i < count; i++) {
        data.weights[i] = 1 / (1 + pow(distances[i] - distances[nearest], 2));
        data.logs[i] = log(runs[i]->seconds);
    }
    Posterior fit = fit_with(&data, NOISE_VARIANCE);
    fit = fit_with(&data, noise_left_by(&data, &fit));
    for (size_t i = 0; i < count; i++)
        log_scales[i] = (float)log_scale_of(&data, &fit, i);
    double variance = 0;
    for (size_t j = 0; j < data.slots; j++)
        for (size_t k = 0; k < data.slots; k++)
            variance += data.gaps[nearest][j] * fit.covariance[j][k] * data.gaps[nearest][k];
    return sqrt(fmax(variance, 0));
}
