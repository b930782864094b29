#include "core/memory/distribution.h"

#include <math.h>

/* The input explains memory if the slope of a line through so many jobs is so many standard errors.
 * Both are judgements: many arguments are mere serial numbers. */
#define LEAST_FITTED 3
#define LEAST_ERRORS 3.0
/* A peak this many deviations below the line is left out of it. A judgement: that job most likely
 * gave up early. */
#define OUTLIER_DEVIATIONS 2.0
/* Bounds are found to within this factor, which is finer than anyone requests memory. */
#define PRECISION 1.004

/* Log bytes against log size. */
typedef struct {
    double power;
    double offset;
    double deviation;
    bool is_clear;
} Line;

/* By least squares, through the samples that are no outliers of the earlier line. */
static Line fit_line(const MemorySample *samples, size_t count, Line earlier)
{
    double n = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (const MemorySample *sample = samples; sample < samples + count; sample++) {
        if (!sample->is_complete || !(sample->bytes > 0) || isnan(sample->log_size))
            continue;
        double size = sample->log_size, memory = log(sample->bytes);
        if (earlier.offset + earlier.power * size - memory > OUTLIER_DEVIATIONS * earlier.deviation)
            continue;
        n++;
        x += size;
        y += memory;
        xx += size * size;
        xy += size * memory;
        yy += memory * memory;
    }
    xx -= x * x / n;
    xy -= x * y / n;
    yy -= y * y / n;
    /* Rounding leaves a trace of variance in equal numbers. */
    if (n < LEAST_FITTED || xx < 1e-9 || yy < 1e-9)
        return (Line){.deviation = NAN};
    double power = xy / xx, variance = fmax(yy - power * xy, 1e-9) / (n - 2);
    return (Line){power, (y - power * x) / n, sqrt(variance),
                  power > LEAST_ERRORS * sqrt(variance / xx)};
}

static Line fit_twice(const MemorySample *samples, size_t count)
{
    Line line = fit_line(samples, count, (Line){.deviation = INFINITY});
    return isnan(line.deviation) ? line : fit_line(samples, count, line);
}

double memory_scatter(const MemorySample *samples, size_t count)
{
    return exp(fit_twice(samples, count).deviation);
}

/* Memory often grows with the input only up to a plateau, such as a full buffer. So no peak is
 * scaled further above the highest than the high peaks lie below that, unless the input is larger
 * than all. */
static void scale(MemorySample *samples, size_t count, double power)
{
    MemoryDistribution raw = {samples, .count = count};
    double largest = -INFINITY;
    for (const MemorySample *sample = samples; sample < samples + count; sample++) {
        raw.weight += sample->weight;
        raw.top = fmax(raw.top, sample->bytes);
        largest = fmax(largest, sample->is_complete ? sample->log_size : NAN);
    }
    double most = raw.top * raw.top / memory_distribution_above(&raw, 2 * MEMORY_TAIL_SHARE) *
                  exp(power * fmax(0, -largest));
    for (MemorySample *sample = samples; sample < samples + count; sample++) {
        if (isnan(sample->log_size))
            continue;
        sample->bytes *= exp(-power * sample->log_size);
        sample->bytes = sample->is_complete && sample->bytes > most ? most : sample->bytes;
    }
}

MemoryDistribution memory_distribution(MemorySample *samples, size_t count, double used)
{
    Line line = fit_twice(samples, count);
    MemoryDistribution all = {
        samples, .power = line.is_clear ? fmin(line.power, MEMORY_STEEPEST_GROWTH) : 0};
    if (all.power > 0)
        scale(samples, count, all.power);
    double whole_top = 0, sum = 0;
    for (const MemorySample *sample = samples; sample < samples + count; sample++) {
        if (!sample->is_lower_bound && sample->bytes > whole_top)
            whole_top = sample->bytes;
    }
    for (size_t i = 0; i < count; i++) {
        MemorySample sample = samples[i];
        /* A lower bound counts only where it has passed all whole peaks. */
        if (!(sample.bytes >= (sample.is_lower_bound ? whole_top : 0)) || sample.bytes < used)
            continue;
        samples[all.count++] = sample;
        all.weight += sample.weight;
        sum += sample.weight * sample.bytes;
        all.top = sample.bytes > all.top ? sample.bytes : all.top;
    }
    all.mean = all.count ? sum / all.weight : fmax(used, 0);
    all.top = fmax(all.top, used);
    for (size_t i = 0; i < all.count; i++)
        all.variance +=
            samples[i].weight * (samples[i].bytes - all.mean) * (samples[i].bytes - all.mean);
    all.variance /= all.count ? all.weight : 1;
    return all;
}

static double weight_above(const MemoryDistribution *distribution, MemoryTail tail, double bytes)
{
    double weight =
        tail.weight * (bytes > tail.start ? pow(tail.start / bytes, 1 / tail.reach) : 1);
    const MemorySample *samples = distribution->samples;
#pragma omp simd reduction(+ : weight)
    for (size_t i = 0; i < distribution->count; i++)
        weight += samples[i].weight * (samples[i].bytes > bytes ? 1 : 0);
    return weight;
}

double memory_distribution_bound(const MemoryDistribution *distribution, MemoryTail tail,
                                 double risk)
{
    double most = risk * (distribution->weight + tail.weight), high = distribution->top, low = high;
    if (weight_above(distribution, tail, high) > most)
        return tail.start * pow(tail.weight / most, tail.reach);
    for (size_t i = 0; i < distribution->count; i++)
        low = distribution->samples[i].bytes < low ? distribution->samples[i].bytes : low;
    low = fmax(low, 1) / PRECISION;
    while (high > low * PRECISION && isfinite(high)) {
        double middle = sqrt(low) * sqrt(high);
        *(weight_above(distribution, tail, middle) > most ? &low : &high) = middle;
    }
    return high;
}

double memory_distribution_above(const MemoryDistribution *distribution, double share)
{
    return memory_distribution_bound(distribution, (MemoryTail){.start = INFINITY}, share);
}
