#include "base/mixture.h"

#include <math.h>
#include <stdbool.h>

Mixture mixture_constant(double cores)
{
    return (Mixture){.quota = cores, .p_full = 1, .alpha = MIXTURE_MAX_ALPHA};
}

Mixture mixture_or_zero(Mixture mixture, double probability)
{
    mixture.p_zero += probability * (1 - mixture.p_zero);
    mixture.p_full *= 1 - probability;
    mixture.wide.mass *= 1 - probability;
    mixture.p_over *= 1 - probability;
    return mixture;
}

Slope mixture_slope(double rate, double length)
{
    double z = rate * length;
    if (z < 1e-2)
        return (Slope){length * (1 - z / 2 + z * z / 6 - z * z * z / 24), length * (0.5 - z / 12),
                       length * length * (1.0 / 12 - z * z / 240)};
    double scale = 1 / rate;
    if (z > 30)
        return (Slope){scale, scale, scale * scale};
    double rest = exp(-z), odds = rest / (1 - rest);
    return (Slope){(1 - rest) * scale, scale - length * odds,
                   scale * scale - length * length * odds * (1 + odds)};
}

static Hump main_hump(const Mixture *m)
{
    return (Hump){1 - m->p_zero - m->p_full - m->wide.mass - m->p_over, m->mu, m->alpha};
}

size_t mixture_sides(const Mixture *mixture, Side sides[MIXTURE_SIDES])
{
    const Hump humps[] = {main_hump(mixture), mixture->wide};
    size_t count = 0;
    for (const Hump *hump = humps; hump < humps + 2; hump++) {
        if (!(hump->mass > 1e-12))
            continue;
        double density = hump->mass / (mixture_slope(hump->alpha, hump->mu).mass +
                                       mixture_slope(hump->alpha, 1 - hump->mu).mass);
        sides[count++] = (Side){hump->mu, 0, density, hump->alpha};
        sides[count++] = (Side){hump->mu, 1, density, hump->alpha};
    }
    if (mixture->p_over > 0)
        sides[count++] = (Side){1, 2, mixture->p_over, 0};
    return count;
}

typedef struct {
    double mean;
    double square;
} Moments;

static Moments moments_of(const Mixture *mixture)
{
    Moments moments = {mixture->p_full, mixture->p_full};
    Side sides[MIXTURE_SIDES];
    for (size_t i = mixture_sides(mixture, sides); i-- > 0;) {
        double span = sides[i].end - sides[i].peak;
        Slope slope = mixture_slope(sides[i].rate, fabs(span));
        double mass = sides[i].density * slope.mass, x = sides[i].peak + copysign(slope.mean, span);
        moments.mean += mass * x;
        moments.square += mass * (x * x + slope.variance);
    }
    return moments;
}

double mixture_mean(const Mixture *mixture)
{
    return mixture->quota * moments_of(mixture).mean;
}

double mixture_variance(const Mixture *mixture)
{
    Moments moments = moments_of(mixture);
    return mixture->quota * mixture->quota * fmax(0, moments.square - moments.mean * moments.mean);
}

static double log_sum(double a, double b)
{
    return isinf(a) ? b : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

double mixture_log_density(const Mixture *mixture, double x)
{
    if (x > 1 + MIXTURE_STRIP)
        return log(mixture->p_over);
    double atom = x < MIXTURE_STRIP ? mixture->p_zero : x > 1 - MIXTURE_STRIP ? mixture->p_full : 0;
    double sum = log(atom / MIXTURE_STRIP);
    Side sides[MIXTURE_SIDES];
    for (size_t i = mixture_sides(mixture, sides); i-- > 0;)
        if (sides[i].end == 0)
            sum = log_sum(sum, log(sides[i].density) - sides[i].rate * fabs(x - sides[i].peak));
    return sum;
}

double mixture_up_to(const Mixture *mixture, double x)
{
    if (x < 0)
        return 0;
    double sum = mixture->p_zero + (x >= 1 ? mixture->p_full : 0);
    Side sides[MIXTURE_SIDES];
    for (size_t i = mixture_sides(mixture, sides); i-- > 0;) {
        const Side *side = &sides[i];
        bool rises = side->end > side->peak;
        double length = fabs(side->end - side->peak);
        double near = fmin(fmax(rises ? x - side->peak : side->peak - x, 0), length);
        double mass = mixture_slope(side->rate, near).mass;
        sum += side->density * (rises ? mass : mixture_slope(side->rate, length).mass - mass);
    }
    return fmin(sum, 1);
}

double mixture_quantile(const Mixture *mixture, double probability)
{
    const int halvings = 30;
    double low = 0, high = 2;
    for (int i = 0; i < halvings; i++) {
        double middle = (low + high) / 2;
        *(mixture_up_to(mixture, middle) < probability ? &low : &high) = middle;
    }
    return high * mixture->quota;
}
