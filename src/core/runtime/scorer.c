#include "core/runtime/scorer.h"

#include <math.h>

#include "base/vectorised.h"

/* The sizes, rates and decays in this file were chosen on the public logs of docs/benchmarks.md. */

/* Any fixed seed gives the same first weights everywhere. */
#define SEED 1
/* Examples in one step of RMSprop. */
#define BATCH 4
/* How much the mean accuracy counts in the objective, beside the log-likelihood. */
#define ACCURACY_WEIGHT 5.0F
/* It bounds the gradient of a job that no candidate is near. */
#define LEAST_LIKELIHOOD 1e-6F
/* The learning rate starts at the sum of the two rates. The extra has halved after so many steps.
 */
#define LEAST_RATE 0.0005F
#define EXTRA_RATE 0.004F
#define EXTRA_STEPS 10000
/* It pulls the corrections back to the prior. It was chosen on the public logs. */
#define WEIGHT_DECAY 0.002F

typedef float Activations[SCORER_UNITS][DURATION_TIMES];

void scorer_init(Scorer *scorer)
{
    *scorer = (Scorer){.examples = 0};
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    ScorerLayers *layers = &scorer->training.layers;
    for (size_t unit = 0; unit < SCORER_HIDDEN; unit++) {
        for (size_t i = 0; i < CANDIDATE_FEATURES; i++)
            layers->features[unit][i] = (float)g_rand_double_range(random, -0.25, 0.25);
        for (size_t i = 0; i < CANDIDATE_CONTEXT; i++)
            layers->context[unit][i] = (float)g_rand_double_range(random, -0.15, 0.15);
        for (size_t k = 0; k < DURATION_KERNELS; k++)
            layers->hidden[k][unit] = (float)g_rand_double_range(random, -0.05, 0.05);
    }
    scorer->average = scorer->training;
}

/* exp(x) for x up to 0, to about 1e-4 where it matters. Unlike expf it vectorises. */
INLINED float quick_exp(float x)
{
    float y = x / 64;
    y = 1 + y * (1 + y * (0.5F + y * (1 / 6.0F + y / 24)));
    y = x < -25 ? 0 : y;
    for (int i = 0; i < 6; i++)
        y *= y;
    return y;
}

INLINED void activate(const ScorerLayers *layers, const Candidates *candidates, Activations units)
{
    for (size_t unit = 0; unit < SCORER_UNITS; unit++) {
        float bias = 0, sums[DURATION_TIMES];
#pragma omp simd reduction(+ : bias)
        for (size_t i = 0; i < CANDIDATE_CONTEXT; i++)
            bias += layers->context[unit][i] * candidates->context[i];
        for (size_t i = 0; i < DURATION_TIMES; i++)
            sums[i] = bias;
#pragma GCC unroll 1
        for (size_t feature = 0; feature < CANDIDATE_FEATURES; feature++)
#pragma omp simd
            for (size_t i = 0; i < DURATION_TIMES; i++)
                sums[i] += layers->features[unit][feature] * candidates->features[feature][i];
        float floor = unit < SCORER_HIDDEN ? 0 : -INFINITY;
        for (size_t i = 0; i < DURATION_TIMES; i++)
            units[unit][i] = sums[i] > floor ? sums[i] : floor;
    }
}

INLINED void forward(const ScorerLayers *layers, const Candidates *candidates, Activations units,
                     float shares[DURATION_KERNELS][DURATION_TIMES])
{
    activate(layers, candidates, units);
    float top = -INFINITY, total = 0;
    for (size_t k = 0; k < DURATION_KERNELS; k++) {
#pragma omp simd reduction(max : top)
        for (size_t i = 0; i < DURATION_TIMES; i++) {
            float score = candidates->prior[k][i] + units[SCORER_HIDDEN + k][i];
            for (size_t unit = 0; unit < SCORER_HIDDEN; unit++)
                score += layers->hidden[k][unit] * units[unit][i];
            shares[k][i] = score;
            top = score > top ? score : top;
        }
    }
    for (size_t k = 0; k < DURATION_KERNELS; k++)
#pragma omp simd reduction(+ : total)
        for (size_t i = 0; i < DURATION_TIMES; i++)
            total += shares[k][i] = quick_exp(shares[k][i] - top);
    for (size_t k = 0; k < DURATION_KERNELS; k++)
        for (size_t i = 0; i < DURATION_TIMES; i++)
            shares[k][i] /= total;
}

VECTORISED void scorer_weigh(const ScorerWeights *weights, const Candidates *candidates,
                             float shares[DURATION_KERNELS][DURATION_TIMES])
{
    Activations units;
    forward(&weights->layers, candidates, units, shares);
}

INLINED float dot(const float *a, const float *b)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < DURATION_TIMES; i++)
        sum += a[i] * b[i];
    return sum;
}

/* slopes comes with the rows of the kernels' scores filled in. */
INLINED void backward(const ScorerLayers *layers, const Candidates *candidates, Activations units,
                      Activations slopes, ScorerLayers *gradient)
{
    for (size_t unit = 0; unit < SCORER_HIDDEN; unit++) {
        for (size_t i = 0; i < DURATION_TIMES; i++) {
            float slope = 0;
            for (size_t k = 0; k < DURATION_KERNELS; k++)
                slope += layers->hidden[k][unit] * slopes[SCORER_HIDDEN + k][i];
            slopes[unit][i] = units[unit][i] > 0 ? slope : 0;
        }
        for (size_t k = 0; k < DURATION_KERNELS; k++)
            gradient->hidden[k][unit] += dot(slopes[SCORER_HIDDEN + k], units[unit]);
    }
    float by_candidate[DURATION_TIMES][CANDIDATE_FEATURES];
    for (size_t i = 0; i < DURATION_TIMES; i++)
        for (size_t feature = 0; feature < CANDIDATE_FEATURES; feature++)
            by_candidate[i][feature] = candidates->features[feature][i];
    for (size_t unit = 0; unit < SCORER_UNITS; unit++) {
        float total = 0, sums[CANDIDATE_FEATURES] = {0};
#pragma GCC unroll 1
        for (size_t i = 0; i < DURATION_TIMES; i++) {
            total += slopes[unit][i];
#pragma omp simd
            for (size_t feature = 0; feature < CANDIDATE_FEATURES; feature++)
                sums[feature] += slopes[unit][i] * by_candidate[i][feature];
        }
        for (size_t feature = 0; feature < CANDIDATE_FEATURES; feature++)
            gradient->features[unit][feature] += sums[feature];
        for (size_t i = 0; i < CANDIDATE_CONTEXT; i++)
            gradient->context[unit][i] += total * candidates->context[i];
    }
}

VECTORISED double scorer_differentiate(const ScorerWeights *weights, const Candidates *candidates,
                                       double seconds, ScorerWeights *gradient)
{
    Activations units, slopes;
    float shares[DURATION_KERNELS][DURATION_TIMES], densities[DURATION_KERNELS][DURATION_TIMES];
    float accuracies[DURATION_TIMES], actual = (float)seconds;
    forward(&weights->layers, candidates, units, shares);
    duration_densities(candidates->times, seconds, densities);
    for (size_t i = 0; i < DURATION_TIMES; i++)
        accuracies[i] = MIN(candidates->times[i], actual) / MAX(candidates->times[i], actual);
    float likelihood = 0, accuracy = 0;
    for (size_t k = 0; k < DURATION_KERNELS; k++) {
        likelihood += dot(shares[k], densities[k]);
        accuracy += dot(shares[k], accuracies);
    }
    float scale = 1 / (likelihood + LEAST_LIKELIHOOD);
    for (size_t k = 0; k < DURATION_KERNELS; k++)
        for (size_t i = 0; i < DURATION_TIMES; i++)
            slopes[SCORER_HIDDEN + k][i] =
                shares[k][i] * ((densities[k][i] - likelihood) * scale +
                                ACCURACY_WEIGHT * (accuracies[i] - accuracy));
    backward(&weights->layers, candidates, units, slopes, &gradient->layers);
    return ACCURACY_WEIGHT * accuracy - logf(scale);
}

VECTORISED static void step(Scorer *scorer)
{
    float steps = (float)scorer->examples / BATCH;
    float rate = LEAST_RATE + EXTRA_RATE / (1 + steps / EXTRA_STEPS);
    /* The squares are averaged over up to 500 steps, and the weights over up to 100. */
    float forgetting = MAX(0.002F, 1 / steps), averaging = MAX(0.01F, 2 / (steps + 10));
    for (size_t i = 0; i < SCORER_WEIGHTS; i++) {
        /* The small terms keep idle weights and their squares from going denormal and slow. */
        float slope = scorer->gradient.all[i] / BATCH, *square = &scorer->squares.all[i];
        float *weight = &scorer->training.all[i];
        *square += forgetting * (slope * slope + 1e-20F - *square);
        *weight += rate * (slope / (sqrtf(*square) + 1e-3F) - WEIGHT_DECAY * *weight + 1e-12F);
        scorer->average.all[i] += averaging * (*weight - scorer->average.all[i]);
        scorer->gradient.all[i] = 0;
    }
}

void scorer_learn(Scorer *scorer, const Candidates *candidates, double seconds)
{
    scorer_differentiate(&scorer->training, candidates, seconds, &scorer->gradient);
    if (++scorer->examples % BATCH == 0)
        step(scorer);
}
