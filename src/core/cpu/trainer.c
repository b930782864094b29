#include "core/cpu/trainer.h"

#include <cblas.h>
#include <math.h>

#include "core/cpu/backprop.h"
#include "core/cpu/fast_math.h"

/* Adam's step sizes, when fitting from scratch and when adapting a trained network. These and the
 * other judgements below were checked on the traces of docs/benchmarks.md. */
#define LEARNING_RATE 3e-3F
#define ADAPTING_LEARNING_RATE 1e-3F
/* The weight decay is the first of these over the number of examples, kept between the other two. A
 * judgement: the fewer the examples, the sooner a network overfits. */
#define DECAY_EXAMPLES 2e4
#define LEAST_DECAY 0.03
#define MOST_DECAY 0.5
/* The share of units that Verin's network drops in training. His thesis has dropout, and the rate
 * is a judgement: it is low because the layers are narrow. */
#define DROPOUT 0.05
/* Adam's decay rates. The first is the usual value. The second is a judgement: the usual 0.999
 * averages over 1,000 steps, which is all of a short training. */
#define ADAM_BETA_1 0.9F
#define ADAM_BETA_2 0.995F
/* Limits on the gradient of one example. A sharp hump that misses has a gradient in the hundreds,
 * which would outweigh the rest of its batch. The limit for scales is higher, since they must learn
 * from such misses or the tails come out too thin. Both are judgements. */
#define GRADIENT_CLIP 4.0F
#define SCALE_GRADIENT_CLIP 30.0F
/* One step in this many trains the scales and nothing else. Verin alternates in this way, and the
 * period is a judgement: the scales are few of the outputs. */
#define SCALE_PERIOD 5
/* The average of the weights is updated every so many steps, to save time. While fitting, it spans
 * about the last twentieth of the steps; while adapting, it moves at a fixed rate. All three are
 * judgements: the average must smooth out the noise of batches without lagging far. */
#define AVERAGING_PERIOD 8
#define AVERAGED_PART 20
#define ADAPTING_AVERAGE_RATE 0.2F
/* The validation loss is measured after each round, which is an epoch kept within these steps. A
 * judgement: shorter rounds are noisy, and longer ones stop late. */
#define LEAST_ROUND_STEPS 40
#define MOST_ROUND_STEPS 500
/* Training ends after this many epochs, kept within these steps. A judgement: the upper limit keeps
 * training on a large trace to seconds. */
#define MOST_EPOCHS 120
#define LEAST_STEPS 1000
#define MOST_STEPS 14000
/* Training stops early after this many rounds without a better validation loss. A judgement: the
 * loss is noisy, so one or two bad rounds mean little. */
#define PATIENCE 6
/* A judgement: 16,384 examples rank two networks well enough, and cost less than a round. */
#define MOST_VALIDATION_BATCHES 64
#define MASK_SIZE ((size_t)HEAD_BATCH * NET_WIDTH)

/* The half of a batch that one thread takes. There are always two halves, so that the number of
 * cores does not change the result. */
typedef struct {
    const Trainer *trainer;
    uint64_t random;
    Weights gradients;
    NetPass pass;
} HalfBatch;

struct Trainer {
    TrainerSetup setup;
    const Examples *splits;
    GRand *random;
    size_t steps;
    bool adapts; /* in the current step */
    bool is_for_scale;
    float centres[NET_MOST_INPUTS];
    float scales[NET_MOST_INPUTS];
    float means[HIDDEN_LAYERS][NET_WIDTH]; /* moving averages of the batch statistics */
    float deviations[HIDDEN_LAYERS][NET_WIDTH];
    float masks[2 * MASK_SIZE];
    Weights weights;
    Weights first_moments;
    Weights second_moments;
    Net average;
    HalfBatch own;
    HalfBatch other;
    GThreadPool *worker; /* one thread, for the other half; NULL until a full step needs it */
    GAsyncQueue *done;   /* gets the other half when the worker has finished it */
};

static void init_weights(Trainer *trainer)
{
    Net *net = &trainer->weights.net;
    double means[NET_MOST_INPUTS], deviations[NET_MOST_INPUTS];
    examples_moments(&trainer->splits[SPLIT_TRAIN], means, deviations);
    for (size_t layer = 0; layer < NET_LAYERS; layer++) {
        size_t inputs = net_layer_inputs(net, layer);
        /* LeCun's uniform initialisation, ten times smaller in the output layer. */
        double limit = (layer == HIDDEN_LAYERS ? 0.1 : 1) * sqrt(3 / (double)inputs);
        /* An input that is constant in training keeps weights of 0, so that it has no effect if it
         * varies later. */
        for (size_t input = 0; input < inputs; input++)
            for (size_t unit = 0; unit < NET_WIDTH && (layer || deviations[input] > 1e-6); unit++)
                net->layers[layer].weights[input][unit] =
                    (float)g_rand_double_range(trainer->random, -limit, limit);
    }
    for (size_t input = 0; input < net->inputs; input++) {
        trainer->centres[input] = (float)means[input];
        if (trainer->setup.is_verin)
            trainer->scales[input] = (float)(1 / fmax(deviations[input], 0.01));
    }
}

Trainer *trainer_new(const TrainerSetup *setup, const Examples *splits, const Net *start)
{
    /* Products this small gain nothing from threads. */
    openblas_set_num_threads(1);
    Trainer *trainer = g_new0(Trainer, 1);
    trainer->setup = *setup;
    trainer->splits = splits;
    trainer->done = g_async_queue_new();
    trainer->random = g_rand_new_with_seed(setup->seed);
    HalfBatch *const halves[] = {&trainer->own, &trainer->other};
    for (size_t i = 0; i < G_N_ELEMENTS(halves); i++) {
        halves[i]->trainer = trainer;
        halves[i]->random = g_rand_int(trainer->random);
        halves[i]->pass.head = setup->head;
        halves[i]->pass.normalises = setup->is_verin;
    }
    trainer->weights.net.inputs = trainer->average.inputs = splits->inputs;
    for (size_t input = 0; input < NET_MOST_INPUTS; input++)
        trainer->scales[input] = 1;
    for (size_t layer = 0; layer < HIDDEN_LAYERS; layer++)
        for (size_t unit = 0; unit < NET_WIDTH; unit++)
            trainer->weights.gains[layer][unit] = trainer->deviations[layer][unit] = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(trainer->masks) && setup->is_verin; i++)
        trainer->masks[i] =
            g_rand_double(trainer->random) < DROPOUT ? 0 : (float)(1 / (1 - DROPOUT));
    if (start)
        trainer->weights.net = trainer->average = *start;
    else
        init_weights(trainer);
    return trainer;
}

static void free_worker(GThreadPool *worker)
{
    g_thread_pool_free(worker, false, true);
}

void trainer_destroy(Trainer *trainer)
{
    if (!trainer)
        return;
    g_clear_pointer(&trainer->worker, free_worker);
    g_async_queue_unref(trainer->done);
    g_rand_free(trainer->random);
    g_free(trainer);
}

static void set_example(LossBatch *batch, size_t place, const float *row)
{
    for (size_t horizon = 0; horizon < MODEL_FORECAST_HORIZONS; horizon++)
        batch->targets[horizon][place] = row[horizon];
    batch->anchors[place] = *EXAMPLE_INPUTS(row);
}

/* Knuth's MMIX generator. GLib's would take a twentieth of the step. */
INLINED uint32_t draw(HalfBatch *half)
{
    half->random = half->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(half->random >> 32);
}

VECTORISED static void draw_batch(HalfBatch *half, const Examples *split)
{
    const Trainer *trainer = half->trainer;
    const float *rows[HEAD_BATCH];
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        rows[i] = examples_any(split, draw(half), trainer->adapts && i % 2);
        for (size_t at = 0; at < MODEL_FORECAST_HORIZONS + split->inputs; at += 16)
            __builtin_prefetch(rows[i] + at);
    }
    NetPass *pass = &half->pass;
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        set_example(&pass->batch, i, rows[i]);
#pragma omp simd
        for (size_t input = 0; input < split->inputs; input++)
            pass->inputs[i][input] =
                (EXAMPLE_INPUTS(rows[i])[input] - trainer->centres[input]) * trainer->scales[input];
    }
    for (size_t layer = 0; layer < HIDDEN_LAYERS && trainer->setup.is_verin; layer++)
        pass->masks[layer] = trainer->masks + draw(half) % MASK_SIZE;
}

/* Updates count weights, starting at values, which must point into trainer->weights. */
VECTORISED static void adam_update(Trainer *trainer, float *values, size_t count, float rate,
                                   float decay)
{
    ptrdiff_t offset = (char *)values - (char *)&trainer->weights;
    const float *own = (const float *)((const char *)&trainer->own.gradients + offset);
    const float *other =
        trainer->adapts ? own : (const float *)((const char *)&trainer->other.gradients + offset);
    float *first_moments = (float *)((char *)&trainer->first_moments + offset);
    float *second_moments = (float *)((char *)&trainer->second_moments + offset);
    float unbias = 1 / (1 - powf(ADAM_BETA_2, (float)trainer->steps));
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        float gradient = (own[i] + other[i]) / 2;
        /* The small terms keep idle weights away from denormal numbers, which are slow. */
        first_moments[i] = ADAM_BETA_1 * first_moments[i] + (1 - ADAM_BETA_1) * gradient + 1e-20F;
        second_moments[i] =
            ADAM_BETA_2 * second_moments[i] + (1 - ADAM_BETA_2) * (gradient * gradient + 1e-12F);
        values[i] -=
            rate * (first_moments[i] / sqrtf(unbias * second_moments[i]) + decay * values[i]);
    }
}

/* Moves the average toward the current weights, with the input scaling and the batch normalisation
 * folded in. */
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

/* A trace of very few tasks may leave a split empty. */
static const Examples *split_or_train(const Trainer *trainer, Split split)
{
    return &trainer->splits[trainer->splits[split].count ? split : SPLIT_TRAIN];
}

static void find_gradients(HalfBatch *half)
{
    const Trainer *trainer = half->trainer;
    NetPass *pass = &half->pass;
    bool is_for_scale = trainer->is_for_scale;
    draw_batch(half, split_or_train(trainer, is_for_scale ? SPLIT_SCALE : SPLIT_TRAIN));
    backprop_forward(pass, &trainer->weights);
    for (size_t output = 0; output < head_outputs(pass->head); output++) {
        float most = is_for_scale ? SCALE_GRADIENT_CLIP : GRADIENT_CLIP;
        most = head_is_scale(pass->head, output) == is_for_scale ? most : 0;
        for (size_t i = 0; i < HEAD_BATCH; i++)
            pass->batch.gradients[output][i] =
                fast_clamp(pass->batch.gradients[output][i], -most, most);
    }
    backprop_backward(pass, &trainer->weights, &half->gradients);
}

static void work(void *half, void *done)
{
    find_gradients(half);
    g_async_queue_push(done, half);
}

/* If no thread can be started, this one takes both halves, with the same result. */
static void find_both_gradients(Trainer *trainer)
{
    g_autoptr(GError) error = NULL;
    if (!trainer->worker)
        trainer->worker = g_thread_pool_new(work, trainer->done, 1, true, &error);
    if (error) {
        g_clear_pointer(&trainer->worker, free_worker);
        work(&trainer->other, trainer->done);
    } else {
        g_thread_pool_push(trainer->worker, &trainer->other, NULL);
    }
    find_gradients(&trainer->own);
    g_async_queue_pop(trainer->done);
}

void trainer_step(Trainer *trainer, bool adapts)
{
    const NetPass *pass = &trainer->own.pass;
    Weights *weights = &trainer->weights;
    trainer->adapts = adapts;
    trainer->is_for_scale = ++trainer->steps % SCALE_PERIOD == 0 && pass->head != HEAD_SQUARES;
    if (adapts)
        find_gradients(&trainer->own);
    else
        find_both_gradients(trainer);
    float rate = adapts ? ADAPTING_LEARNING_RATE : LEARNING_RATE;
    double known = trainer->setup.earlier_examples + (double)trainer->splits[SPLIT_TRAIN].count;
    float decay = (float)CLAMP(DECAY_EXAMPLES / known, LEAST_DECAY, MOST_DECAY);
    for (size_t layer = 0; layer < NET_LAYERS; layer++) {
        Layer *own = &weights->net.layers[layer];
        adam_update(trainer, own->weights[0], net_layer_inputs(&weights->net, layer) * NET_WIDTH,
                    rate, decay);
        adam_update(trainer, own->bias, NET_WIDTH, rate, 0);
        if (layer < HIDDEN_LAYERS && pass->normalises)
            adam_update(trainer, weights->gains[layer], NET_WIDTH, rate, 0);
    }
    if (pass->normalises)
        follow_batch_moments(trainer);
    if (trainer->steps % AVERAGING_PERIOD == 0) {
        float span = AVERAGING_PERIOD + (float)(trainer->steps - AVERAGING_PERIOD) / AVERAGED_PART;
        update_average(trainer, adapts ? ADAPTING_AVERAGE_RATE : AVERAGING_PERIOD / span);
    }
}

const Net *trainer_net(const Trainer *trainer)
{
    return &trainer->average;
}

static double validation_loss(Trainer *trainer)
{
    const Examples *split = split_or_train(trainer, SPLIT_VALIDATION);
    LossBatch *batch = &trainer->own.pass.batch;
    size_t batches = MIN(split->count / HEAD_BATCH + 1, MOST_VALIDATION_BATCHES);
    double loss = 0;
    for (size_t index = 0; index < batches; index++) {
        for (size_t i = 0; i < HEAD_BATCH; i++) {
            const float *row = examples_at(split, (index * HEAD_BATCH + i) * split->count /
                                                      (batches * HEAD_BATCH));
            float outputs[NET_WIDTH];
            net_apply(&trainer->average, EXAMPLE_INPUTS(row), outputs);
            set_example(batch, i, row);
            for (size_t output = 0; output < head_outputs(trainer->setup.head); output++)
                batch->outputs[output][i] = outputs[output];
        }
        loss += head_loss(trainer->setup.head, batch);
    }
    return loss / (double)batches;
}

void trainer_fit(Trainer *trainer, Net *net, const TrainingListener *listener)
{
    size_t epoch = trainer->splits[SPLIT_TRAIN].count / TRAINER_BATCH;
    size_t round = CLAMP(epoch, LEAST_ROUND_STEPS, MOST_ROUND_STEPS);
    size_t most = CLAMP(MOST_EPOCHS * epoch, LEAST_STEPS, MOST_STEPS);
    TrainingState state = {.loss = INFINITY};
    *net = trainer->average;
    for (size_t idle = 0; idle < PATIENCE && trainer->steps < most;) {
        for (size_t step = 0; step < round; step++)
            trainer_step(trainer, false);
        double loss = validation_loss(trainer);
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
