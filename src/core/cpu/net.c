#include "core/cpu/net.h"

#include <string.h>

#include "core/cpu/fast_math.h"

size_t net_layer_inputs(const Net *net, size_t layer)
{
    return layer ? NET_WIDTH : net->inputs;
}

VECTORISED void net_apply(const Net *net, const float *inputs, float outputs[NET_WIDTH])
{
    for (size_t depth = 0; depth < NET_LAYERS; depth++, inputs = outputs) {
        const Layer *layer = &net->layers[depth];
        /* The sums of all units fit in the vector registers. */
        Lanes sums[NET_WIDTH / LANES];
        memcpy(sums, layer->bias, sizeof sums);
        for (size_t input = 0; input < net_layer_inputs(net, depth); input++)
#pragma GCC unroll 8
            for (size_t part = 0; part < NET_WIDTH / LANES; part++)
                sums[part] += inputs[input] * ((const Lanes *)layer->weights[input])[part];
        memcpy(outputs, sums, sizeof sums);
        for (size_t unit = 0; depth + 1 < NET_LAYERS && unit < NET_WIDTH; unit++)
            outputs[unit] = fast_tanh(outputs[unit]);
    }
}
