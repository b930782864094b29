#include "usage/net.h"

#include "usage/quick.h"

size_t net_layer_inputs(const Net *net, size_t layer)
{
    return layer ? NET_WIDTH : net->inputs;
}

INLINED void apply_layer(const Layer *layer, const float *inputs, size_t width, float *outputs)
{
    Lanes sums[NET_WIDTH / LANES];
    for (size_t part = 0; part < NET_WIDTH / LANES; part++)
        sums[part] = ((const Lanes *)layer->bias)[part];
    for (size_t input = 0; input < width; input++)
        for (size_t part = 0; part < NET_WIDTH / LANES; part++)
            sums[part] += inputs[input] * ((const Lanes *)layer->weights[input])[part];
    for (size_t part = 0; part < NET_WIDTH / LANES; part++)
        ((Lanes *)outputs)[part] = sums[part];
}

/* Layer by layer, so that each one's weights stay in the nearest cache. */
VECTORISED void net_apply(const Net *net, const float *const *inputs, size_t count,
                          float (*outputs)[NET_WIDTH])
{
    for (size_t depth = 0; depth < NET_LAYERS; depth++) {
        for (size_t i = 0; i < count; i++)
            apply_layer(&net->layers[depth], depth ? outputs[i] : inputs[i],
                        net_layer_inputs(net, depth), outputs[i]);
        for (size_t i = 0; i < (depth + 1 < NET_LAYERS ? count : 0); i++)
            for (size_t unit = 0; unit < NET_WIDTH; unit++)
                outputs[i][unit] = quick_tanh(outputs[i][unit]);
    }
}
