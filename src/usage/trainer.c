#include "usage/trainer.h"

#include <cblas.h>
#include <math.h>

#include "usage/backprop.h"
#include "usage/quick.h"

#define RATE 3e-3F
#define ADAPTING_RATE 1e-3F
/* The weight decay is this over the number of examples, within limits. */
#define DECAY_EXAMPLES 2e4
#define DROPOUT 0.05
#define MOMENTUM 0.9F
#define SPREAD_KEPT 0.995F
/* A sharp hump that misses has a slope in the hundreds, which would drown the rest of its batch.
 * A scale must feel such misses, or the tails come out too thin. */
#define STEEPEST 4.0F
#define STEEPEST_FOR_SCALE 30.0F
#define SCALE_PERIOD 5
#define AVERAGING_PERIOD 8
#define MOST_STEPS 16000
#define PATIENCE 6
#define MOST_CHECKED_BATCHES 64
#define MASK_SIZE ((size_t)HEAD_BATCH * NET_WIDTH)

struct Trainer {
    Recipe recipe;
    const Examples *pools;
    GRand *random;
    size_t steps;
    float centres[FEATURES_MOST];
    float scales[FEATURES_MOST];
    float means[HIDDEN_LAYERS][NET_WIDTH]; /* moving, of the batches' */
    float deviations[HIDDEN_LAYERS][NET_WIDTH];
    float masks[2 * MASK_SIZE];
    Weights weights;
    Weights slopes;
    Weights momenta;
    Weights spreads;
    Net average;
    Pass pass;
};

static void draw_weights(Trainer *trainer)
{
    Net *net = &trainer->weights.net;
    double means[FEATURES_MOST], deviations[FEATURES_MOST];
    examples_moments(&trainer->pools[POOL_FIT], means, deviations);
    for (size_t layer = 0; layer < NET_LAYERS; layer++) {
        size_t inputs = net_layer_inputs(net, layer);
        double reach = (layer == HIDDEN_LAYERS ? 0.1 : 1) * sqrt(3 / (double)inputs);
        /* An input that never varies must stay without effect where it does. */
        for (size_t input = 0; input < inputs; input++)
            for (size_t unit = 0; unit < NET_WIDTH && (layer || deviations[input] > 1e-6); unit++)
                net->layers[layer].weights[input][unit] =
                    (float)g_rand_double_range(trainer->random, -reach, reach);
    }
    for (size_t input = 0; input < net->inputs; input++) {
        trainer->centres[input] = (float)means[input];
        if (trainer->recipe.is_verins)
            trainer->scales[input] = (float)(1 / fmax(deviations[input], 0.01));
    }
}

Trainer *trainer_new(const Recipe *recipe, const Examples *pools, const Net *start)
{
    /* Products this small gain nothing from threads. */
    openblas_set_num_threads(1);
    Trainer *trainer = g_new0(Trainer, 1);
    trainer->recipe = *recipe;
    trainer->pools = pools;
    trainer->random = g_rand_new_with_seed(recipe->seed);
    trainer->pass.head = recipe->head;
    trainer->pass.normalises = recipe->is_verins;
    trainer->weights.net.inputs = trainer->average.inputs = pools->inputs;
    for (size_t input = 0; input < FEATURES_MOST; input++)
        trainer->scales[input] = 1;
    for (size_t layer = 0; layer < HIDDEN_LAYERS; layer++)
        for (size_t unit = 0; unit < NET_WIDTH; unit++)
            trainer->weights.gains[layer][unit] = trainer->deviations[layer][unit] = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(trainer->masks) && recipe->is_verins; i++)
        trainer->masks[i] =
            g_rand_double(trainer->random) < DROPOUT ? 0 : (float)(1 / (1 - DROPOUT));
    if (start)
        trainer->weights.net = trainer->average = *start;
    else
        draw_weights(trainer);
    return trainer;
}

void trainer_destroy(Trainer *trainer)
{
    if (!trainer)
        return;
    g_rand_free(trainer->random);
    g_free(trainer);
}

static void set_example(Marking *marking, size_t place, const float *row)
{
    for (size_t horizon = 0; horizon < PROSPECT_HORIZONS; horizon++)
        marking->targets[horizon][place] = row[horizon];
    marking->anchors[place] = *EXAMPLE_INPUTS(row);
}

VECTORISED static void draw_batch(Trainer *trainer, const Examples *pool, bool adapts)
{
    const float *rows[HEAD_BATCH];
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        rows[i] = examples_any(pool, g_rand_int(trainer->random), adapts && i % 2);
        for (size_t at = 0; at < PROSPECT_HORIZONS + pool->inputs; at += 16)
            __builtin_prefetch(rows[i] + at);
    }
    Pass *pass = &trainer->pass;
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        set_example(&pass->marking, i, rows[i]);
#pragma omp simd
        for (size_t input = 0; input < pool->inputs; input++)
            pass->inputs[i][input] =
                (EXAMPLE_INPUTS(rows[i])[input] - trainer->centres[input]) * trainer->scales[input];
    }
    for (size_t layer = 0; layer < HIDDEN_LAYERS && trainer->recipe.is_verins; layer++)
        pass->masks[layer] = trainer->masks + g_rand_int(trainer->random) % MASK_SIZE;
}

/* values lies within the trainer's weights. */
VECTORISED static void descend(Trainer *trainer, float *values, size_t count, float rate,
                               float decay)
{
    ptrdiff_t offset = (char *)values - (char *)&trainer->weights;
    const float *slopes = (const float *)((const char *)&trainer->slopes + offset);
    float *momenta = (float *)((char *)&trainer->momenta + offset);
    float *spreads = (float *)((char *)&trainer->spreads + offset);
    float unbias = 1 / (1 - powf(SPREAD_KEPT, (float)trainer->steps));
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        /* The small terms keep idle weights away from denormal numbers, which are slow. */
        momenta[i] = MOMENTUM * momenta[i] + (1 - MOMENTUM) * slopes[i] + 1e-20F;
        spreads[i] =
            SPREAD_KEPT * spreads[i] + (1 - SPREAD_KEPT) * (slopes[i] * slopes[i] + 1e-12F);
        values[i] -= rate * (momenta[i] / sqrtf(unbias * spreads[i]) + decay * values[i]);
    }
}

/* Moves the average toward the weights, with all that normalises them folded in. */
VECTORISED static void update_average(Trainer *trainer, float rate)
{
    const Weights *weights = &trainer->weights;
    for (size_t layer = 0; layer < NET_LAYERS; layer++) {
        const Layer *own = &weights->net.layers[layer];
        Layer *average = &trainer->average.layers[layer];
        float gain[NET_WIDTH], bias[NET_WIDTH];
        for (size_t unit = 0; unit < NET_WIDTH; unit++) {
            bool is_hidden = layer < HIDDEN_LAYERS;
            gain[unit] =
                is_hidden ? weights->gains[layer][unit] / trainer->deviations[layer][unit] : 1;
            bias[unit] =
                own->bias[unit] - (is_hidden ? gain[unit] * trainer->means[layer][unit] : 0);
        }
        for (size_t input = 0; input < net_layer_inputs(&weights->net, layer); input++) {
            float scale = layer ? 1 : trainer->scales[input];
            float centre = layer ? 0 : trainer->centres[input];
            for (size_t unit = 0; unit < NET_WIDTH; unit++) {
                float weight = scale * gain[unit] * own->weights[input][unit];
                bias[unit] -= centre * weight;
                average->weights[input][unit] += rate * (weight - average->weights[input][unit]);
            }
        }
        for (size_t unit = 0; unit < NET_WIDTH; unit++)
            average->bias[unit] += rate * (bias[unit] - average->bias[unit]);
    }
}

static void follow_batch_moments(Trainer *trainer)
{
    float rate = MAX(0.1F, 1 / (float)trainer->steps);
    for (size_t layer = 0; layer < HIDDEN_LAYERS; layer++) {
        for (size_t unit = 0; unit < NET_WIDTH; unit++) {
            float *mean = &trainer->means[layer][unit],
                  *deviation = &trainer->deviations[layer][unit];
            *mean += rate * (trainer->pass.means[layer][unit] - *mean);
            *deviation += rate * (trainer->pass.deviations[layer][unit] - *deviation);
        }
    }
}

/* A trace of very few tasks may leave a pool empty. */
static const Examples *pool_or_fit(const Trainer *trainer, Pool pool)
{
    return &trainer->pools[trainer->pools[pool].count ? pool : POOL_FIT];
}

void trainer_step(Trainer *trainer, bool adapts)
{
    Pass *pass = &trainer->pass;
    Weights *weights = &trainer->weights;
    bool is_for_scale = ++trainer->steps % SCALE_PERIOD == 0 && pass->head != HEAD_SQUARES;
    draw_batch(trainer, pool_or_fit(trainer, is_for_scale ? POOL_SCALE : POOL_FIT), adapts);
    backprop_forward(pass, weights);
    for (size_t output = 0; output < head_outputs(pass->head); output++) {
        float most = head_is_scale(pass->head, output) != is_for_scale ? 0
                     : is_for_scale                                    ? STEEPEST_FOR_SCALE
                                                                       : STEEPEST;
        for (size_t i = 0; i < HEAD_BATCH; i++)
            pass->marking.slopes[output][i] =
                quick_clamp(pass->marking.slopes[output][i], -most, most);
    }
    backprop_backward(pass, weights, &trainer->slopes);
    float rate = adapts ? ADAPTING_RATE : RATE;
    double known = trainer->recipe.earlier_examples + (double)trainer->pools[POOL_FIT].count;
    float decay = (float)CLAMP(DECAY_EXAMPLES / known, 0.03, 0.5);
    for (size_t layer = 0; layer < NET_LAYERS; layer++) {
        Layer *own = &weights->net.layers[layer];
        descend(trainer, own->weights[0], net_layer_inputs(&weights->net, layer) * NET_WIDTH, rate,
                decay);
        descend(trainer, own->bias, NET_WIDTH, rate, 0);
        if (layer < HIDDEN_LAYERS && pass->normalises)
            descend(trainer, weights->gains[layer], NET_WIDTH, rate, 0);
    }
    if (pass->normalises)
        follow_batch_moments(trainer);
    /* While it fits, the average spans about the last twentieth of the steps. */
    if (trainer->steps % AVERAGING_PERIOD == 0)
        update_average(trainer, adapts ? 0.2F
                                       : AVERAGING_PERIOD /
                                             (AVERAGING_PERIOD +
                                              (float)(trainer->steps - AVERAGING_PERIOD) / 20));
}

const Net *trainer_net(const Trainer *trainer)
{
    return &trainer->average;
}

static double check_loss(Trainer *trainer)
{
    const Examples *pool = pool_or_fit(trainer, POOL_CHECK);
    Marking *marking = &trainer->pass.marking;
    size_t batches = MIN(pool->count / HEAD_BATCH + 1, MOST_CHECKED_BATCHES);
    double loss = 0;
    for (size_t batch = 0; batch < batches; batch++) {
        for (size_t i = 0; i < HEAD_BATCH; i++) {
            const float *row =
                examples_at(pool, (batch * HEAD_BATCH + i) * pool->count / (batches * HEAD_BATCH));
            float outputs[NET_WIDTH];
            net_apply(&trainer->average, EXAMPLE_INPUTS(row), outputs);
            set_example(marking, i, row);
            for (size_t output = 0; output < head_outputs(trainer->recipe.head); output++)
                marking->outputs[output][i] = outputs[output];
        }
        loss += head_mark(trainer->recipe.head, marking);
    }
    return loss / (double)batches;
}

void trainer_fit(Trainer *trainer, Net *net, const TrainingListener *listener)
{
    size_t pass = trainer->pools[POOL_FIT].count / HEAD_BATCH;
    size_t round = CLAMP(pass, 40, 500), most = CLAMP(100 * pass, 1000, MOST_STEPS);
    TrainingState state = {.loss = INFINITY};
    *net = trainer->average;
    for (size_t idle = 0; idle < PATIENCE && trainer->steps < most;) {
        for (size_t step = 0; step < round; step++)
            trainer_step(trainer, false);
        double loss = check_loss(trainer);
        idle = loss < state.loss ? 0 : idle + 1;
        if (!idle)
            *net = trainer->average;
        state =
            (TrainingState){trainer->steps * HEAD_BATCH,
                            fmin(1, (double)trainer->steps / (double)most), fmin(loss, state.loss)};
        if (listener)
            listener->tell(&state, listener->data);
    }
}
