#include "core/risk/sum_distribution.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/vectorised.h"
#include "core/risk/kernel.h"

#define OVERHANG 1.15
#define BLOCK ((size_t)64)
/* Less mass than this at the low end is moved up, which keeps the grid short. */
#define LOW_MASS 1e-6F
/* Less than this is dropped, long before products go denormal and slow. */
#define NO_MASS 1e-16F
#define ROUNDING 1e-6
/* In deviations of the blur. A tail that falls faster is a cliff. */
#define STEEPEST 4

void sum_init(SumDistribution *total, double capacity)
{
    *total = (SumDistribution){
        .cell = OVERHANG * fmax(capacity, 1e-6) / SUM_CELLS, .length = 1, .mass = {1}};
}

/* Returns the length of result, which is not cut to the grid. */
VECTORISED static size_t convolve(const SumDistribution *total, const Kernel *kernel, float *result)
{
    size_t width = kernel->length - kernel->first, length = total->length + width - 1;
    float padded[SUM_CELLS + 2 * BLOCK] = {0};
    memcpy(padded + BLOCK, total->mass, total->length * sizeof *padded);
    for (size_t block = 0; block < length; block += BLOCK) {
        Lanes sums[BLOCK / LANES] = {0};
        size_t from = block < total->length ? 0 : block - total->length + 1;
        for (size_t shift = from; shift < MIN(width, block + BLOCK); shift++) {
            const float *source = padded + BLOCK + block - shift;
            float mass = kernel->mass[kernel->first + shift];
#pragma GCC unroll 8
            for (size_t part = 0; part < BLOCK / LANES; part++)
                sums[part] += mass * ((const Lanes *)source)[part];
        }
        for (size_t part = 0; part < BLOCK / LANES; part++)
            ((Lanes *)(result + block))[part] = sums[part];
        for (size_t i = 0; i < BLOCK; i++)
            result[block + i] = result[block + i] > NO_MASS ? result[block + i] : 0;
    }
    return length;
}

static void add_kernel(SumDistribution *total, const Kernel *kernel)
{
    float result[SUM_CELLS + KERNEL_CELLS + BLOCK], low = 0, past = 0;
    result[0] = 0;
    size_t length = convolve(total, kernel, result), first = 0;
    while (length > 1 && result[length - 1] == 0)
        length--;
    while (first + 1 < length &&
           (low + result[first] < LOW_MASS || (total->keeps_top && length - first > SUM_CELLS)))
        low += result[first++];
    result[first] += low;
    total->length = MIN(length - first, SUM_CELLS);
    memcpy(total->mass, result + first, total->length * sizeof *result);
    for (size_t i = first + total->length; i < length; i++)
        past += result[i];
    total->beyond += (1 - total->beyond) * kernel->beyond + past;
    total->origin += kernel->origin + (double)(kernel->first + first);
    total->lowest += kernel->lowest;
    total->highest += kernel->highest;
    total->blur += kernel->blur;
}

void sum_add(SumDistribution *total, const Mixture *task)
{
    Kernel kernel;
    kernel_fill(&kernel, task, total->cell, total->keeps_top);
    add_kernel(total, &kernel);
}

static double slack_of(const Mixture *tasks, size_t count, double capacity)
{
    double slack = -capacity;
    for (size_t i = 0; i < count; i++)
        slack += tasks[i].p_over > 0 ? INFINITY : tasks[i].quota;
    return slack;
}

bool sum_is_near_top(const Mixture *tasks, size_t count, double capacity)
{
    double slack = slack_of(tasks, count, capacity);
    return slack > ROUNDING && slack < capacity / 4;
}

void sum_fill(SumDistribution *total, const Mixture *tasks, size_t count, double capacity)
{
    bool is_near_top = sum_is_near_top(tasks, count, capacity);
    sum_init(total, is_near_top ? slack_of(tasks, count, capacity) : capacity);
    total->keeps_top = is_near_top;
    for (size_t i = 0; i < count; i++)
        sum_add(total, &tasks[i]);
}

/* The tail at a position on the grid, and how fast its logarithm falls there. */
typedef struct {
    double tail;
    double fall;
} Reading;

/* The mass above a point is the tail half a cell further on. */
static Reading read_at(const SumDistribution *total, double position)
{
    double point = floor(position + 0.5), part = position + 0.5 - point;
    if (point < 0 || point >= (double)total->length)
        return (Reading){point < 0 ? 1 : total->beyond, 0};
    double above = total->beyond;
    for (size_t i = total->length - 1; i > (size_t)point; i--)
        above += total->mass[i];
    double from = above + total->mass[(size_t)point];
    if (!(above > 0))
        return (Reading){from * (1 - part), 0};
    double fall = log(from / above);
    return (Reading){from * exp(-fall * part), fall};
}

double sum_above(const SumDistribution *total, double cores)
{
    double cells = cores / total->cell;
    if (total->highest <= cells + ROUNDING)
        return 0;
    if (total->lowest > cells)
        return 1;
    /* Undoes the blur, of variance v, as a saddlepoint would: where the blurred tail falls at the
     * rate f, it is v * f further out and exp(v * f * f / 2) times lower than the true one. */
    double position = cells - total->origin, blur = fmax(0, total->blur), fall = 0;
    Reading plain = read_at(total, position), reading = plain;
    for (int round = 0; round < 3 && blur > 0; round++) {
        fall = fmin(reading.fall, STEEPEST / sqrt(blur));
        reading = read_at(total, position + blur * fall);
    }
    return fmin(fmin(reading.tail * exp(blur * fall * fall / 2), plain.tail), 1);
}
