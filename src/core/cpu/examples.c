#include "core/cpu/examples.h"

#include <math.h>

void examples_init(Examples *examples, size_t inputs, size_t most, uint32_t seed)
{
    *examples =
        (Examples){.inputs = inputs,
                   .most = most,
                   .rows = g_array_new(false, false,
                                       (guint)((MODEL_FORECAST_HORIZONS + inputs) * sizeof(float))),
                   .random = g_rand_new_with_seed(seed)};
}

void examples_clear(Examples *examples)
{
    g_clear_pointer(&examples->rows, g_array_unref);
    g_clear_pointer(&examples->random, g_rand_free);
}

const float *examples_at(const Examples *examples, size_t index)
{
    return (const float *)examples->rows->data +
           index * (MODEL_FORECAST_HORIZONS + examples->inputs);
}

void examples_add(Examples *examples, const float *row)
{
    size_t place = examples->count;
    if (place < examples->most)
        g_array_set_size(examples->rows, (guint)++examples->count);
    else
        place = g_rand_int(examples->random) % examples->most;
    memcpy((float *)examples_at(examples, place), row,
           (MODEL_FORECAST_HORIZONS + examples->inputs) * sizeof *row);
    examples->recent[examples->added++ % EXAMPLES_RECENT] = (uint32_t)place;
}

const float *examples_any(const Examples *examples, uint32_t draw, bool is_recent)
{
    uint64_t among = is_recent ? MIN(examples->added, EXAMPLES_RECENT) : examples->count;
    size_t place = (draw * among) >> 32;
    return examples_at(examples, is_recent ? examples->recent[place] : place);
}

void examples_moments(const Examples *examples, double *means, double *deviations)
{
    for (size_t i = 0; i < examples->inputs; i++)
        means[i] = deviations[i] = 0;
    for (size_t index = 0; index < examples->count; index++) {
        const float *inputs = EXAMPLE_INPUTS(examples_at(examples, index));
        double rate = 1 / (double)(index + 1);
        for (size_t i = 0; i < examples->inputs; i++) {
            double step = inputs[i] - means[i];
            means[i] += rate * step;
            deviations[i] += step * (inputs[i] - means[i]);
        }
    }
    for (size_t i = 0; i < examples->inputs; i++)
        deviations[i] = sqrt(deviations[i] / (double)MAX(examples->count, 1));
}
