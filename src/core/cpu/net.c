#include "core/cpu/net.h"

#include <string.h>

#include "core/cpu/fast_math.h"

/* A tile is this many examples by this many vectors of units. Its eight sums all fit in registers,
 * so each weight is loaded once for the tile. */
#define TILE_EXAMPLES 4
#define TILE_PARTS 2

size_t net_layer_inputs(const Net *net, size_t layer)
{
    return layer ? NET_WIDTH : net->inputs;
}

INLINED void apply_layer(const Layer *layer, const float *const inputs[TILE_EXAMPLES], size_t width,
                         float outputs[TILE_EXAMPLES][NET_WIDTH])
{
    for (size_t first = 0; first < NET_WIDTH / LANES; first += TILE_PARTS) {
        Lanes sums[TILE_EXAMPLES * TILE_PARTS];
#pragma GCC unroll 8
        for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
            sums[i] = ((const Lanes *)layer->bias)[first + i % TILE_PARTS];
        for (size_t input = 0; input < width; input++) {
            const Lanes *weights = (const Lanes *)layer->weights[input] + first;
#pragma GCC unroll 8
            for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
                sums[i] += inputs[i / TILE_PARTS][input] * weights[i % TILE_PARTS];
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
            ((Lanes *)outputs[i / TILE_PARTS])[first + i % TILE_PARTS] = sums[i];
    }
}

/* Layer by layer, so that each one's weights stay in the nearest cache. */
VECTORISED void net_apply(const Net *net, const float *const *inputs, size_t count,
                          float (*outputs)[NET_WIDTH])
{
    for (size_t depth = 0; depth < NET_LAYERS; depth++) {
        for (size_t first = 0; first < count; first += TILE_EXAMPLES) {
            size_t size = MIN(count - first, TILE_EXAMPLES);
            const float *tile[TILE_EXAMPLES];
            float sums[TILE_EXAMPLES][NET_WIDTH];
            for (size_t i = 0; i < TILE_EXAMPLES; i++)
                tile[i] = depth ? outputs[first + i % size] : inputs[first + i % size];
            apply_layer(&net->layers[depth], tile, net_layer_inputs(net, depth), sums);
            memcpy(outputs[first], sums, size * sizeof *sums);
        }
        for (size_t i = 0; i < (depth + 1 < NET_LAYERS ? count : 0); i++)
            for (size_t unit = 0; unit < NET_WIDTH; unit++)
                outputs[i][unit] = fast_tanh(outputs[i][unit]);
    }
}
