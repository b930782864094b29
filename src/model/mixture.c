#include "model/mixture.h"

#include <math.h>

/* An atom or one side of the density. Its weight is scale * exp(exponent). */
typedef struct {
    double scale;
    double exponent;
    double mean;
    double variance;
} Part;

Mixture mixture_constant(double cores)
{
    return (Mixture){.quota = cores, .p_full = 1, .alpha = MIXTURE_MAX_ALPHA};
}

Slope mixture_slope(double rate, double length)
{
    double z = rate * length;
    if (z < 1e-2)
        return (Slope){length * (1 - z / 2 + z * z / 6 - z * z * z / 24), length * (0.5 - z / 12),
                       length * length * (1.0 / 12 - z * z / 240)};
    double rest = z > 40 ? 0 : exp(-z), odds = rest / (1 - rest);
    return (Slope){(1 - rest) / rate, 1 / rate - length * odds,
                   1 / (rate * rate) - length * length * odds * (1 + odds)};
}

double mixture_peak(const Mixture *mixture)
{
    double mass = mixture_slope(mixture->alpha, mixture->mu).mass +
                  mixture_slope(mixture->alpha, 1 - mixture->mu).mass;
    return fmax(0, 1 - mixture->p_zero - mixture->p_full) / mass;
}

/* The side that runs from mu in direction (1 or -1), times exp(s * x). */
static Part tilt_side(const Mixture *mixture, double peak, double direction, double s)
{
    double length = direction > 0 ? 1 - mixture->mu : mixture->mu;
    double rate = mixture->alpha - direction * s;
    Slope slope = mixture_slope(fabs(rate), length);
    /* A side that the tilt makes rise is measured from its far end, so that nothing overflows. */
    double distance = rate < 0 ? length - slope.mean : slope.mean;
    return (Part){peak * slope.mass, s * mixture->mu - fmin(rate, 0) * length,
                  mixture->mu + direction * distance, slope.variance};
}

Tilted mixture_tilt(const Mixture *mixture, double t)
{
    double quota = mixture->quota, s = t * quota, peak = mixture_peak(mixture);
    Part parts[] = {{mixture->p_zero, 0, 0, 0},
                    {mixture->p_full, s, 1, 0},
                    tilt_side(mixture, peak, -1, s),
                    tilt_side(mixture, peak, 1, s)};
    const Part *end = parts + sizeof parts / sizeof *parts;
    double top = -INFINITY, weights = 0, mean = 0, variance = 0;
    for (const Part *part = parts; part < end; part++)
        if (part->scale > 0 && part->exponent > top)
            top = part->exponent;
    for (Part *part = parts; part < end; part++) {
        if (part->exponent < top)
            part->scale *= exp(part->exponent - top);
        weights += part->scale;
        mean += part->scale * part->mean;
    }
    mean /= weights;
    for (const Part *part = parts; part < end; part++)
        variance += part->scale * (part->variance + (part->mean - mean) * (part->mean - mean));
    return (Tilted){top + log(weights), quota * mean, quota * quota * variance / weights};
}

double mixture_mean(const Mixture *mixture)
{
    return mixture_tilt(mixture, 0).mean;
}

double mixture_variance(const Mixture *mixture)
{
    return mixture_tilt(mixture, 0).variance;
}
