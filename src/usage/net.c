#include "usage/net.h"

#include "usage/quick.h"

size_t net_layer_inputs(const Net *net, size_t layer)
{
    return layer ? NET_WIDTH : net->inputs;
}

VECTORISED void net_apply(const Net *net, const float *inputs, float outputs[NET_WIDTH])
{
    for (size_t depth = 0; depth < NET_LAYERS; depth++) {
        const Layer *layer = &net->layers[depth];
        Lanes sums[NET_WIDTH / LANES];
        for (size_t part = 0; part < NET_WIDTH / LANES; part++)
            sums[part] = ((const Lanes *)layer->bias)[part];
        for (size_t input = 0; input < net_layer_inputs(net, depth); input++)
            for (size_t part = 0; part < NET_WIDTH / LANES; part++)
                sums[part] += inputs[input] * ((const Lanes *)layer->weights[input])[part];
        for (size_t part = 0; part < NET_WIDTH / LANES; part++)
            ((Lanes *)outputs)[part] = sums[part];
        if (depth + 1 == NET_LAYERS)
            break;
        for (size_t unit = 0; unit < NET_WIDTH; unit++)
            outputs[unit] = quick_tanh(outputs[unit]);
        inputs = outputs;
    }
}
