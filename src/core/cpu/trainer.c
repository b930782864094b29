#include "core/cpu/trainer.h"

#include <cblas.h>
#include <math.h>

#include "core/cpu/backprop.h"
#include "core/cpu/partner.h"
#include "core/cpu/quick.h"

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
#define MOST_STEPS 14000
#define PATIENCE 6
#define MOST_CHECKED_BATCHES 64
#define MASK_SIZE ((size_t)HEAD_BATCH * NET_WIDTH)

/* The part of a step that one thread takes. There are always two, so that the number of cores
 * does not change the result. */
typedef struct {
    const Trainer *trainer;
    uint64_t random;
    Weights slopes;
    Pass pass;
} Share;

struct Trainer {
    Recipe recipe;
    const Examples *pools;
    GRand *random;
    size_t steps;
    bool adapts; /* in this step, as is the next */
    bool is_for_scale;
    float centres[NET_MOST_INPUTS];
    float scales[NET_MOST_INPUTS];
    float means[HIDDEN_LAYERS][NET_WIDTH]; /* moving, of the batches' */
    float deviations[HIDDEN_LAYERS][NET_WIDTH];
    float masks[2 * MASK_SIZE];
    Weights weights;
    Weights momenta;
    Weights spreads;
    Net average;
    Share own;
    Share other;
    Partner *partner;
};

static void draw_weights(Trainer *trainer)
{
    Net *net = &trainer->weights.net;
    double means[NET_MOST_INPUTS], deviations[NET_MOST_INPUTS];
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
    Share *const shares[] = {&trainer->own, &trainer->other};
    for (size_t i = 0; i < G_N_ELEMENTS(shares); i++) {
        shares[i]->trainer = trainer;
        shares[i]->random = g_rand_int(trainer->random);
        shares[i]->pass.head = recipe->head;
        shares[i]->pass.normalises = recipe->is_verins;
    }
    trainer->weights.net.inputs = trainer->average.inputs = pools->inputs;
    for (size_t input = 0; input < NET_MOST_INPUTS; input++)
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
    partner_destroy(trainer->partner);
    g_rand_free(trainer->random);
    g_free(trainer);
}

static void set_example(LossBatch *loss_batch, size_t place, const float *row)
{
    for (size_t horizon = 0; horizon < MODEL_FORECAST_HORIZONS; horizon++)
        loss_batch->targets[horizon][place] = row[horizon];
    loss_batch->anchors[place] = *EXAMPLE_INPUTS(row);
}

/* Knuth's MMIX generator. GLib's would take a twentieth of the step. */
INLINED uint32_t draw(Share *share)
{
    share->random = share->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(share->random >> 32);
}

VECTORISED static void draw_batch(Share *share, const Examples *pool)
{
    const Trainer *trainer = share->trainer;
    const float *rows[HEAD_BATCH];
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        rows[i] = examples_any(pool, draw(share), trainer->adapts && i % 2);
        for (size_t at = 0; at < MODEL_FORECAST_HORIZONS + pool->inputs; at += 16)
            __builtin_prefetch(rows[i] + at);
    }
    Pass *pass = &share->pass;
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        set_example(&pass->loss_batch, i, rows[i]);
#pragma omp simd
        for (size_t input = 0; input < pool->inputs; input++)
            pass->inputs[i][input] =
                (EXAMPLE_INPUTS(rows[i])[input] - trainer->centres[input]) * trainer->scales[input];
    }
    for (size_t layer = 0; layer < HIDDEN_LAYERS && trainer->recipe.is_verins; layer++)
        pass->masks[layer] = trainer->masks + draw(share) % MASK_SIZE;
}

/* values lies within the trainer's weights. */
VECTORISED static void descend(Trainer *trainer, float *values, size_t count, float rate,
                               float decay)
{
    ptrdiff_t offset = (char *)values - (char *)&trainer->weights;
    const float *own = (const float *)((const char *)&trainer->own.slopes + offset);
    const float *other =
        trainer->adapts ? own : (const float *)((const char *)&trainer->other.slopes + offset);
    float *momenta = (float *)((char *)&trainer->momenta + offset);
    float *spreads = (float *)((char *)&trainer->spreads + offset);
    float unbias = 1 / (1 - powf(SPREAD_KEPT, (float)trainer->steps));
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        float slope = (own[i] + other[i]) / 2;
        /* The small terms keep idle weights away from denormal numbers, which are slow. */
        momenta[i] = MOMENTUM * momenta[i] + (1 - MOMENTUM) * slope + 1e-20F;
        spreads[i] = SPREAD_KEPT * spreads[i] + (1 - SPREAD_KEPT) * (slope * slope + 1e-12F);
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
            *mean += rate * (trainer->own.pass.means[layer][unit] - *mean);
            *deviation += rate * (trainer->own.pass.deviations[layer][unit] - *deviation);
        }
    }
}

/* A trace of very few tasks may leave a pool empty. */
static const Examples *pool_or_fit(const Trainer *trainer, Pool pool)
{
    return &trainer->pools[trainer->pools[pool].count ? pool : POOL_FIT];
}

static void find_slopes(void *data)
{
    Share *share = data;
    const Trainer *trainer = share->trainer;
    Pass *pass = &share->pass;
    bool is_for_scale = trainer->is_for_scale;
    draw_batch(share, pool_or_fit(trainer, is_for_scale ? POOL_SCALE : POOL_FIT));
    backprop_forward(pass, &trainer->weights);
    for (size_t output = 0; output < head_outputs(pass->head); output++) {
        float most = is_for_scale ? STEEPEST_FOR_SCALE : STEEPEST;
        most = head_is_scale(pass->head, output) == is_for_scale ? most : 0;
        for (size_t i = 0; i < HEAD_BATCH; i++)
            pass->loss_batch.slopes[output][i] =
                quick_clamp(pass->loss_batch.slopes[output][i], -most, most);
    }
    backprop_backward(pass, &trainer->weights, &share->slopes);
}

void trainer_step(Trainer *trainer, bool adapts)
{
    const Pass *pass = &trainer->own.pass;
    Weights *weights = &trainer->weights;
    trainer->adapts = adapts;
    trainer->is_for_scale = ++trainer->steps % SCALE_PERIOD == 0 && pass->head != HEAD_SQUARES;
    if (!adapts) {
        trainer->partner = trainer->partner ? trainer->partner : partner_new(find_slopes);
        partner_start(trainer->partner, &trainer->other);
    }
    find_slopes(&trainer->own);
    if (!adapts)
        partner_wait(trainer->partner);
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
    LossBatch *loss_batch = &trainer->own.pass.loss_batch;
    size_t batches = MIN(pool->count / HEAD_BATCH + 1, MOST_CHECKED_BATCHES);
    double loss = 0;
    for (size_t batch = 0; batch < batches; batch++) {
        for (size_t i = 0; i < HEAD_BATCH; i++) {
            const float *row =
                examples_at(pool, (batch * HEAD_BATCH + i) * pool->count / (batches * HEAD_BATCH));
            float outputs[NET_WIDTH];
            net_apply(&trainer->average, &(const float *){EXAMPLE_INPUTS(row)}, 1, &outputs);
            set_example(loss_batch, i, row);
            for (size_t output = 0; output < head_outputs(trainer->recipe.head); output++)
                loss_batch->outputs[output][i] = outputs[output];
        }
        loss += head_mark(trainer->recipe.head, loss_batch);
    }
    return loss / (double)batches;
}

void trainer_fit(Trainer *trainer, Net *net, const TrainingListener *listener)
{
    size_t pass = trainer->pools[POOL_FIT].count / TRAINER_BATCH;
    size_t round = CLAMP(pass, 40, 500), most = CLAMP(120 * pass, 1000, MOST_STEPS);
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
            (TrainingState){trainer->steps * TRAINER_BATCH,
                            fmin(1, (double)trainer->steps / (double)most), fmin(loss, state.loss)};
        if (listener)
            listener->tell(&state, listener->data);
    }
}
