#include "core/published/verin_sampler.h"

#include <math.h>

#include "core/risk/kernel.h"

/* The grid's cells over the host's capacity. Two fewer than a kernel has, so that a task as wide as
 * the host still fits. */
#define CELLS (KERNEL_CELLS - 2)
/* The histogram of sums has this many bins to a cell. A judgement: sums fall between grid points,
 * and rounding them up to a whole cell would waste capacity. */
#define FINENESS 4

void sampler_init(Sampler *sampler, double capacity)
{
    memset(sampler, 0, sizeof *sampler);
    sampler->cell = capacity / CELLS;
}

static double importance(const Kernel *kernel, size_t point, double cells)
{
    double x = CLAMP((kernel->origin + (double)point) / cells, 0, 1);
    return (1 + x) * (1 + x);
}

/* A stride that visits every draw once. */
static int random_stride(GRand *random)
{
    int stride = 2 * g_rand_int_range(random, 0, SAMPLER_DRAWS / 2) + 1;
    return stride % 5 ? stride : stride + 2;
}

void sampler_add(Sampler *sampler, const Mixture *task, GRand *random)
{
    Kernel kernel;
    kernel_fill(&kernel, task, sampler->cell, false);
    kernel.mass[KERNEL_CELLS] += (float)kernel.beyond;
    double cells = task->quota / sampler->cell, total = 0;
    size_t likeliest = kernel.first;
    for (size_t point = kernel.first; point < kernel.length; point++) {
        total += kernel.mass[point] * importance(&kernel, point, cells);
        likeliest = kernel.mass[point] > kernel.mass[likeliest] ? point : likeliest;
    }
    double usual = importance(&kernel, likeliest, cells), remainder_draws = g_rand_double(random);
    sampler->common_use += kernel.origin + (double)likeliest;
    sampler->common_log_weight += log(total / usual);
    int draw = g_rand_int_range(random, 0, SAMPLER_DRAWS), stride = random_stride(random);
    for (size_t point = kernel.first; point < kernel.length; point++) {
        double own = importance(&kernel, point, cells);
        remainder_draws +=
            point == likeliest ? 0 : SAMPLER_DRAWS * kernel.mass[point] * own / total;
        int count = (int)remainder_draws;
        remainder_draws -= count;
        float use = (float)point - (float)likeliest,
              log_weight = count ? (float)log(usual / own) : 0;
        for (; count > 0; count--) {
            sampler->draws[draw].use += use;
            sampler->draws[draw].log_weight += log_weight;
            draw += draw + stride < SAMPLER_DRAWS ? stride : stride - SAMPLER_DRAWS;
        }
    }
}

double sampler_point(const Sampler *sampler, double probability)
{
    enum {
        BINS = FINENESS * CELLS
    };
    double weights[BINS + 2] = {0};
    for (size_t i = 0; i < SAMPLER_DRAWS; i++) {
        double bin = FINENESS * (sampler->common_use + sampler->draws[i].use) + 1;
        weights[(size_t)CLAMP(bin, 0, BINS + 1)] +=
            expf((float)sampler->common_log_weight + sampler->draws[i].log_weight);
    }
    double above = 0;
    size_t bin = BINS + 1;
    while (bin && (above += weights[bin]) <= probability * SAMPLER_DRAWS)
        bin--;
    return bin > BINS ? INFINITY : sampler->cell * (double)bin / FINENESS;
}
