#include "core/cpu/backprop.h"

#include <cblas.h>
#include <math.h>

#include "core/cpu/fast_math.h"

/* Batch normalisation adds this to a variance, so that it never divides by 0. A judgement: it is
 * far below the variance of a unit that is in use. */
#define LEAST_VARIANCE 1e-4F
/* The weight of one example in a mean over the batch. */
#define PER_EXAMPLE (1.0F / HEAD_BATCH)

typedef struct {
    const float *values;
    int stride;
    enum CBLAS_TRANSPOSE transpose;
} Matrix;

static Matrix matrix_of(const float *values, int stride)
{
    return (Matrix){values, stride, CblasNoTrans};
}

static Matrix transposed(Matrix matrix)
{
    return (Matrix){matrix.values, matrix.stride, CblasTrans};
}

static void multiply(Matrix a, Matrix b, size_t rows, size_t inner, size_t columns, float scale,
                     float *product, int stride)
{
    cblas_sgemm(CblasRowMajor, a.transpose, b.transpose, (int)rows, (int)columns, (int)inner, scale,
                a.values, a.stride, b.values, b.stride, 0, product, stride);
}

static Matrix inputs_of(const NetPass *pass, size_t layer)
{
    if (!layer)
        return matrix_of(pass->inputs[0], NET_MOST_INPUTS);
    return matrix_of(pass->masks[layer - 1] ? pass->kept[layer - 1][0] : pass->active[layer - 1][0],
                     NET_WIDTH);
}

static Matrix weights_of(const Weights *weights, size_t layer)
{
    return matrix_of(weights->net.layers[layer].weights[0], NET_WIDTH);
}

INLINED void normalise(Units sums, float *restrict means, float *restrict deviations)
{
    float mean[NET_WIDTH] = {0}, spread[NET_WIDTH] = {0};
    for (size_t i = 0; i < HEAD_BATCH; i++)
        for (size_t unit = 0; unit < NET_WIDTH; unit++)
            mean[unit] += PER_EXAMPLE * sums[i][unit];
    for (size_t i = 0; i < HEAD_BATCH; i++)
        for (size_t unit = 0; unit < NET_WIDTH; unit++)
            spread[unit] += (sums[i][unit] - mean[unit]) * (sums[i][unit] - mean[unit]);
    for (size_t unit = 0; unit < NET_WIDTH; unit++) {
        means[unit] = mean[unit];
        deviations[unit] = sqrtf(PER_EXAMPLE * spread[unit] + LEAST_VARIANCE);
        spread[unit] = 1 / deviations[unit];
    }
    for (size_t i = 0; i < HEAD_BATCH; i++)
        for (size_t unit = 0; unit < NET_WIDTH; unit++)
            sums[i][unit] = (sums[i][unit] - mean[unit]) * spread[unit];
}

VECTORISED static void activate(NetPass *pass, const Weights *weights, size_t layer)
{
    if (pass->normalises)
        normalise(pass->sums[layer], pass->means[layer], pass->deviations[layer]);
    const float *gain = weights->gains[layer], *bias = weights->net.layers[layer].bias;
    const float *mask = pass->masks[layer];
    for (size_t i = 0; i < HEAD_BATCH; i++)
#pragma omp simd
        for (size_t unit = 0; unit < NET_WIDTH; unit++)
            pass->active[layer][i][unit] =
                fast_tanh(gain[unit] * pass->sums[layer][i][unit] + bias[unit]);
    for (size_t i = 0; mask && i < HEAD_BATCH; i++)
#pragma omp simd
        for (size_t unit = 0; unit < NET_WIDTH; unit++)
            pass->kept[layer][i][unit] = pass->active[layer][i][unit] * mask[i * NET_WIDTH + unit];
}

double backprop_forward(NetPass *pass, const Weights *weights)
{
    for (size_t layer = 0; layer < HIDDEN_LAYERS; layer++) {
        multiply(inputs_of(pass, layer), weights_of(weights, layer), HEAD_BATCH,
                 net_layer_inputs(&weights->net, layer), NET_WIDTH, 1, pass->sums[layer][0],
                 NET_WIDTH);
        activate(pass, weights, layer);
    }
    size_t outputs = head_outputs(pass->head);
    multiply(transposed(weights_of(weights, HIDDEN_LAYERS)),
             transposed(inputs_of(pass, HIDDEN_LAYERS)), outputs, NET_WIDTH, HEAD_BATCH, 1,
             pass->batch.outputs[0], HEAD_BATCH);
    for (size_t output = 0; output < outputs; output++) {
        float bias = weights->net.layers[HIDDEN_LAYERS].bias[output];
        for (size_t i = 0; i < HEAD_BATCH; i++)
            pass->batch.outputs[output][i] += bias;
    }
    return head_loss(pass->head, &pass->batch);
}

/* Turns the gradients by a layer's outputs into the gradients by its sums. */
VECTORISED static void activate_backward(NetPass *pass, const Weights *weights, size_t layer,
                                         Weights *gradients)
{
    float by_bias[NET_WIDTH] = {0}, by_gain[NET_WIDTH] = {0}, factor[NET_WIDTH];
    const float *mask = pass->masks[layer];
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        float *gradient = pass->gradients[layer][i];
        const float *active = pass->active[layer][i], *sum = pass->sums[layer][i];
        for (size_t unit = 0; mask && unit < NET_WIDTH; unit++)
            gradient[unit] *= mask[i * NET_WIDTH + unit];
#pragma omp simd
        for (size_t unit = 0; unit < NET_WIDTH; unit++) {
            gradient[unit] *= 1 - active[unit] * active[unit];
            by_bias[unit] += PER_EXAMPLE * gradient[unit];
            by_gain[unit] += PER_EXAMPLE * gradient[unit] * sum[unit];
        }
    }
    memcpy(gradients->net.layers[layer].bias, by_bias, sizeof by_bias);
    memcpy(gradients->gains[layer], by_gain, sizeof by_gain);
    for (size_t unit = 0; unit < NET_WIDTH; unit++) {
        factor[unit] =
            weights->gains[layer][unit] / (pass->normalises ? pass->deviations[layer][unit] : 1);
        by_bias[unit] = pass->normalises ? by_bias[unit] : 0;
        by_gain[unit] = pass->normalises ? by_gain[unit] : 0;
    }
    for (size_t i = 0; i < HEAD_BATCH; i++)
#pragma omp simd
        for (size_t unit = 0; unit < NET_WIDTH; unit++)
            pass->gradients[layer][i][unit] =
                factor[unit] * (pass->gradients[layer][i][unit] - by_bias[unit] -
                                by_gain[unit] * pass->sums[layer][i][unit]);
}

void backprop_backward(NetPass *pass, const Weights *weights, Weights *gradients)
{
    size_t units = head_outputs(pass->head);
    for (size_t output = 0; output < units; output++) {
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < HEAD_BATCH; i++)
            sum += pass->batch.gradients[output][i];
        gradients->net.layers[HIDDEN_LAYERS].bias[output] = PER_EXAMPLE * sum;
    }
    Matrix by_sums = transposed(matrix_of(pass->batch.gradients[0], HEAD_BATCH));
    for (size_t layer = NET_LAYERS; layer-- > 0; units = NET_WIDTH) {
        multiply(transposed(inputs_of(pass, layer)), by_sums,
                 net_layer_inputs(&weights->net, layer), HEAD_BATCH, units, PER_EXAMPLE,
                 gradients->net.layers[layer].weights[0], NET_WIDTH);
        if (!layer)
            break;
        multiply(by_sums, transposed(weights_of(weights, layer)), HEAD_BATCH, units, NET_WIDTH, 1,
                 pass->gradients[layer - 1][0], NET_WIDTH);
        activate_backward(pass, weights, layer - 1, gradients);
        by_sums = matrix_of(pass->gradients[layer - 1][0], NET_WIDTH);
    }
}
