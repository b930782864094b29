#include "core/risk/sum_distribution.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/vectorised.h"
#include "core/risk/kernel.h"

/* The grid reaches this far past the capacity, since undoing the blur reads beyond it. */
#define OVERHANG 1.15
/* Points that are convolved at once, which fit in the vector registers. */
#define BLOCK ((size_t)64)
/* Less mass than this at the low end is moved up, which keeps the grid short. */
#define LOW_MASS 1e-6F
/* Less than this is dropped, long before products go denormal and slow. */
#define NO_MASS 1e-16F
/* Sums of floats that differ by less are equal. */
#define ROUNDING 1e-6
/* In deviations of the blur. A tail that falls faster is a cliff. */
#define STEEPEST 4

void sum_init(SumDistribution *sum, double capacity)
{
    *sum = (SumDistribution){
        .cell = OVERHANG * fmax(capacity, 1e-6) / SUM_CELLS, .length = 1, .mass = {1}};
}

/* Returns the length of result, which is not cut to the grid. */
VECTORISED static size_t convolve(const SumDistribution *sum, const Kernel *kernel, float *result)
{
    size_t width = kernel->length - kernel->first, length = sum->length + width - 1;
    float padded[SUM_CELLS + 2 * BLOCK] = {0};
    memcpy(padded + BLOCK, sum->mass, sum->length * sizeof *padded);
    for (size_t block = 0; block < length; block += BLOCK) {
        Lanes sums[BLOCK / LANES] = {0};
        size_t from = block < sum->length ? 0 : block - sum->length + 1;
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

static void add_kernel(SumDistribution *sum, const Kernel *kernel)
{
    float result[SUM_CELLS + KERNEL_CELLS + BLOCK], low = 0, past = 0;
    result[0] = 0;
    size_t length = convolve(sum, kernel, result), first = 0;
    while (length > 1 && result[length - 1] == 0)
        length--;
    while (first + 1 < length &&
           (low + result[first] < LOW_MASS || (sum->keeps_top && length - first > SUM_CELLS)))
        low += result[first++];
    result[first] += low;
    sum->length = MIN(length - first, SUM_CELLS);
    memcpy(sum->mass, result + first, sum->length * sizeof *result);
    for (size_t i = first + sum->length; i < length; i++)
        past += result[i];
    sum->beyond += (1 - sum->beyond) * kernel->beyond + past;
    sum->origin += kernel->origin + (double)(kernel->first + first);
    sum->lowest += kernel->lowest;
    sum->highest += kernel->highest;
    sum->blur += kernel->blur;
}

void sum_add(SumDistribution *sum, const Mixture *task)
{
    Kernel kernel;
    kernel_fill(&kernel, task, sum->cell, sum->keeps_top);
    add_kernel(sum, &kernel);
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

void sum_fill(SumDistribution *sum, const Mixture *tasks, size_t count, double capacity)
{
    bool is_near_top = sum_is_near_top(tasks, count, capacity);
    sum_init(sum, is_near_top ? slack_of(tasks, count, capacity) : capacity);
    sum->keeps_top = is_near_top;
    for (size_t i = 0; i < count; i++)
        sum_add(sum, &tasks[i]);
}

/* The tail at a position on the grid, and how fast its logarithm falls there. */
typedef struct {
    double tail;
    double fall;
} Reading;

/* The mass above a point is the tail half a cell further on. */
static Reading read_at(const SumDistribution *sum, double position)
{
    double point = floor(position + 0.5), part = position + 0.5 - point;
    if (point < 0 || point >= (double)sum->length)
        return (Reading){point < 0 ? 1 : sum->beyond, 0};
    double above = sum->beyond;
    for (size_t i = sum->length - 1; i > (size_t)point; i--)
        above += sum->mass[i];
    double from = above + sum->mass[(size_t)point];
    if (!(above > 0))
        return (Reading){from * (1 - part), 0};
    double fall = log(from / above);
    return (Reading){from * exp(-fall * part), fall};
}

double sum_above(const SumDistribution *sum, double cores)
{
    double cells = cores / sum->cell;
    if (sum->highest <= cells + ROUNDING)
        return 0;
    if (sum->lowest > cells)
        return 1;
    /* Undoes the blur, of variance v, as a saddlepoint would: where the blurred tail falls at the
     * rate f, it is v * f further out and exp(v * f * f / 2) times lower than the true one. */
    double position = cells - sum->origin, blur = fmax(0, sum->blur), fall = 0;
    Reading plain = read_at(sum, position), reading = plain;
    for (int round = 0; round < 3 && blur > 0; round++) {
        fall = fmin(reading.fall, STEEPEST / sqrt(blur));
        reading = read_at(sum, position + blur * fall);
    }
    return fmin(fmin(reading.tail * exp(blur * fall * fall / 2), plain.tail), 1);
}
