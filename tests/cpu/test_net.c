#include <cblas.h>
#include <dlfcn.h>

#include "check.h"
#include "core/cpu/backprop.h"
#include "core/cpu/fast_math.h"
#include "core/cpu/features.h"
#include "core/cpu/ridge.h"
#include "core/cpu/trainer.h"

#define INPUTS 6

static float between(GRand *random, double low, double high)
{
    return (float)g_rand_double_range(random, low, high);
}

static void quick_functions_are_near_the_exact_ones(void)
{
    for (int i = -3000; i <= 3000; i++) {
        float x = (float)i / 100;
        g_assert_cmpfloat_with_epsilon(fast_exp(x) / expf(x), 1, 2e-5);
        g_assert_cmpfloat_with_epsilon(fast_log(expf(x)), x, 2e-5);
        g_assert_cmpfloat_with_epsilon(fast_tanh(x), tanhf(x), 2e-4);
    }
}

static void products_are_openblas_own(void)
{
    Dl_info symbol;
    g_assert_true(dladdr(dlsym(RTLD_DEFAULT, "cblas_dsyrk"), &symbol));
    assert_mentions(symbol.dli_fname, "openblas");
}

/* Of every kind: atoms, use beyond the quota, endings, and a far one that is not known. */
static void draw_targets(LossBatch *batch, GRand *random)
{
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        bool has_ended = false;
        for (size_t horizon = 0; horizon < MODEL_FORECAST_HORIZONS; horizon++) {
            const float kinds[] = {0, 1, 1.5F, between(random, 0, 1), between(random, 0, 1)};
            has_ended |= g_rand_double(random) < 0.1;
            batch->targets[horizon][i] =
                has_ended ? HEAD_ENDED : kinds[g_rand_int_range(random, 0, 5)];
        }
        if (i % 2)
            batch->targets[MODEL_FORECAST_FAR][i] = HEAD_UNKNOWN;
        batch->anchors[i] = between(random, -0.3, 0.3);
    }
}

static void fill(float *values, size_t count, double centre, double reach, GRand *random)
{
    for (size_t i = 0; i < count; i++)
        values[i] = between(random, centre - reach, centre + reach);
}

/* Compares the gradients of some weights with the loss's own change, along their steepest direction
 * and along a random one. */
static void check_direction(NetPass *pass, Weights *weights, float *values, const float *gradients,
                            size_t count, GRand *random)
{
    g_autofree float *before = g_memdup2(values, count * sizeof *values);
    g_autofree float *direction = g_memdup2(gradients, count * sizeof *gradients);
    double norm = cblas_snrm2((int)count, gradients, 1);
    g_assert_cmpfloat(norm, >, 1e-4);
    for (int round = 0; round < 2; round++) {
        double step = 2e-3 / cblas_snrm2((int)count, direction, 1), losses[2];
        for (int side = 0; side < 2; side++) {
            for (size_t i = 0; i < count; i++)
                values[i] = before[i] + (float)((side ? step : -step) * direction[i]);
            losses[side] = backprop_forward(pass, weights);
        }
        double expected = step * cblas_sdot((int)count, gradients, 1, direction, 1);
        g_assert_cmpfloat_with_epsilon((losses[1] - losses[0]) / 2, expected,
                                       0.02 * 2e-3 * norm + 1e-5);
        fill(direction, count, 0, 1, random);
    }
    memcpy(values, before, count * sizeof *values);
}

static void check_gradients(Head head, bool is_verin, GRand *random)
{
    g_autofree NetPass *pass = g_new0(NetPass, 1);
    g_autofree Weights *weights = g_new0(Weights, 1), *gradients = g_new0(Weights, 1);
    static float mask[HEAD_BATCH * NET_WIDTH];
    for (size_t i = 0; i < G_N_ELEMENTS(mask); i++)
        mask[i] = g_rand_double(random) < 0.2 ? 0 : 1.25F;
    pass->head = head;
    pass->normalises = is_verin;
    pass->masks[0] = pass->masks[1] = is_verin ? mask : NULL;
    weights->net.inputs = INPUTS;
    for (size_t i = 0; i < HEAD_BATCH; i++)
        fill(pass->inputs[i], INPUTS, 0, 1, random);
    draw_targets(&pass->batch, random);
    for (size_t layer = 0; layer < NET_LAYERS; layer++) {
        Layer *own = &weights->net.layers[layer];
        fill((float *)own->weights, (size_t)NET_WIDTH * NET_WIDTH, 0, layer ? 0.15 : 0.6, random);
        fill(own->bias, NET_WIDTH, 0, 0.3, random);
        fill(weights->gains[layer % HIDDEN_LAYERS], NET_WIDTH, 1, 0.3, random);
    }
    /* Wide humps, since the loss has a kink at each one's peak. */
    for (size_t output = 0; output < head_outputs(head); output++)
        weights->net.layers[HIDDEN_LAYERS].bias[output] -= head_is_scale(head, output) ? 2 : 0;
    backprop_forward(pass, weights);
    backprop_backward(pass, weights, gradients);
    for (size_t layer = 0; layer < NET_LAYERS; layer++) {
        Layer *own = &weights->net.layers[layer];
        const Layer *gradient = &gradients->net.layers[layer];
        check_direction(pass, weights, (float *)own->weights, (const float *)gradient->weights,
                        net_layer_inputs(&weights->net, layer) * NET_WIDTH, random);
        check_direction(pass, weights, own->bias, gradient->bias, NET_WIDTH, random);
        if (layer < HIDDEN_LAYERS)
            check_direction(pass, weights, weights->gains[layer], gradients->gains[layer],
                            NET_WIDTH, random);
    }
    for (size_t output = 0; output < head_outputs(head); output++) {
        const float *gradient = &gradients->net.layers[HIDDEN_LAYERS].bias[output];
        if (fabsf(*gradient) > 1e-3F)
            check_direction(pass, weights, &weights->net.layers[HIDDEN_LAYERS].bias[output],
                            gradient, 1, random);
    }
}

static void gradients_match_finite_differences(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    check_gradients(HEAD_SQUARES, true, random);
    check_gradients(HEAD_VERIN, true, random);
    check_gradients(HEAD_BRIM, false, random);
}

static void verins_loss_is_the_likelihood_of_what_it_forecasts(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autofree LossBatch *batch = g_new0(LossBatch, 1);
    draw_targets(batch, random);
    double expected = 0;
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        float outputs[NET_WIDTH];
        fill(outputs, NET_WIDTH, 0, 2, random);
        for (size_t output = 0; output < NET_WIDTH; output++)
            batch->outputs[output][i] = outputs[output];
        ModelForecast model_forecast;
        head_read(HEAD_VERIN, outputs, 0, 1, &model_forecast);
        for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
            expected -= mixture_log_density(&model_forecast.use[horizon],
                                            CLAMP(batch->targets[horizon][i], 0, 1));
    }
    g_assert_cmpfloat_with_epsilon(head_loss(HEAD_VERIN, batch) * HEAD_BATCH / expected, 1, 1e-3);
}

/* Use is full with probability 0.2, and else on a Laplace hump of scale 0.02 that an input sets. */
static Examples *made_up_pools(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    Examples *splits = g_new(Examples, SPLITS);
    for (Split split = 0; split < SPLITS; split++)
        examples_init(&splits[split], INPUTS, 20000, 1);
    for (size_t i = 0; i < 12000; i++) {
        float row[MODEL_FORECAST_HORIZONS + INPUTS], *inputs = EXAMPLE_INPUTS(row);
        fill(inputs, INPUTS, 0, 1, random);
        inputs[0] = 0;
        inputs[1] = 100 + 10 * inputs[1];
        for (size_t horizon = 0; horizon < MODEL_FORECAST_HORIZONS; horizon++) {
            float noise = 0.02F * logf(between(random, 1e-9, 1) / between(random, 1e-9, 1));
            row[horizon] =
                g_rand_double(random) < 0.2 ? 1 : 0.4F + 0.02F * (inputs[1] - 100) + noise;
        }
        examples_add(&splits[i % 6 < 2 ? i % 6 + 1 : SPLIT_TRAIN], row);
    }
    return splits;
}

static void free_pools(Examples *splits)
{
    for (Split split = 0; split < SPLITS; split++)
        examples_clear(&splits[split]);
    g_free(splits);
}

static Net *train(const Examples *splits, uint32_t seed, size_t steps)
{
    g_autoptr(Trainer) trainer =
        trainer_new(&(TrainerSetup){HEAD_VERIN, true, seed, 0}, splits, NULL);
    for (size_t step = 0; step < steps; step++)
        trainer_step(trainer, false);
    return g_memdup2(trainer_net(trainer), sizeof(Net));
}

static void it_learns_a_known_distribution(void)
{
    Examples *splits = made_up_pools();
    g_autofree Net *net = train(splits, 1, 600);
    for (int level = -5; level <= 5; level += 5) {
        float inputs[INPUTS] = {0, (float)(100 + level)}, outputs[NET_WIDTH];
        net_apply(net, inputs, outputs);
        ModelForecast model_forecast;
        head_read(HEAD_VERIN, outputs, 0, 1, &model_forecast);
        g_assert_cmpfloat_with_epsilon(model_forecast.use[2].mu, 0.4 + 0.02 * level, 0.02);
        assert_between(model_forecast.use[2].p_full, 0.15, 0.25);
        assert_between(model_forecast.use[2].alpha, 30, 65);
    }
    free_pools(splits);
}

static void a_seed_repeats_the_training(void)
{
    Examples *splits = made_up_pools();
    g_autofree Net *first = train(splits, 1, 24), *again = train(splits, 1, 24),
                   *other = train(splits, 2, 24);
    g_assert_cmpmem(first, sizeof *first, again, sizeof *again);
    g_assert_cmpfloat(first->layers[1].weights[0][0], !=, other->layers[1].weights[0][0]);
    free_pools(splits);
}

static void the_scale_learns_only_from_its_own_examples(void)
{
    Examples *splits = made_up_pools();
    examples_clear(&splits[SPLIT_SCALE]);
    examples_init(&splits[SPLIT_SCALE], INPUTS, 4000, 1);
    for (size_t i = 0; i < 4000; i++) {
        float row[MODEL_FORECAST_HORIZONS + INPUTS];
        memcpy(row, examples_at(&splits[SPLIT_TRAIN], i), sizeof row);
        for (size_t horizon = 0; horizon < MODEL_FORECAST_HORIZONS; horizon++)
            row[horizon] = 0.55F + 0.02F * (EXAMPLE_INPUTS(row)[1] - 100);
        examples_add(&splits[SPLIT_SCALE], row);
    }
    g_autofree Net *net = train(splits, 1, 600);
    float inputs[INPUTS] = {0, 100}, outputs[NET_WIDTH];
    net_apply(net, inputs, outputs);
    ModelForecast model_forecast;
    head_read(HEAD_VERIN, outputs, 0, 1, &model_forecast);
    g_assert_cmpfloat_with_epsilon(model_forecast.use[0].mu, 0.4, 0.03);
    assert_between(model_forecast.use[0].alpha, 3, 10);
    free_pools(splits);
}

static void ridge_finds_a_line(void)
{
    Examples *splits = made_up_pools();
    Ridge ridge;
    ridge_fit(&ridge, &splits[SPLIT_TRAIN], 1e-6);
    g_assert_cmpfloat_with_epsilon(ridge_apply(&ridge, (float[INPUTS]){0, 105}, 3), 0.2 + 0.8 * 0.5,
                                   0.01);
    ridge_fit(&ridge, &splits[SPLIT_TRAIN], 1);
    g_assert_cmpfloat_with_epsilon(ridge.weights[0][1], 0.8 * 0.02 / 2, 0.001);
    free_pools(splits);
}

static void features_are_as_published(void)
{
    Series others[TRACE_SERIES] = {0};
    UsageWindow window = {.other_count = 1, .others = others};
    const float uses[] = {4, 2, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++)
        usage_window_add(&window, uses[i], 4, &(float){i ? NAN : 7});
    float row[NET_MOST_INPUTS];
    double quota;
    const float expected[] = {0, 0.5F, 1, 0, 0, 0.5F, 0.375F, 0.72F, 0.6F};
    g_assert_cmpuint(verin_all(&window, NULL, row, &quota), ==, 2 * G_N_ELEMENTS(expected) + 2);
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_cmpfloat_with_epsilon(row[i], expected[i], 1e-6);
    g_assert_cmpuint(verin_latest(&window, NULL, row, &quota), ==, 2);
    g_assert_cmpfloat(row[1], >, 0);
    window.other_count = TRACE_SERIES;
    g_assert_cmpuint(verin_all(&window, NULL, row, &quota), <=, NET_MOST_INPUTS);
}

static void features_stay_small_whatever_the_task(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autofree GroupStats *group_stats = g_new0(GroupStats, 1);
    for (int task = 0; task < 2000; task++) {
        UsageWindow window = {.name = task % 5,
                              .request = exp(g_rand_double_range(random, -13, 16))};
        for (int step = g_rand_int_range(random, 0, 30); step >= 0; step--) {
            float row[FEATURES];
            double quota, cores = step % 3 ? exp(g_rand_double_range(random, -30, 16)) : 0;
            features_describe(&window, group_stats, row, &quota);
            for (size_t i = 0; i < FEATURES; i++)
                assert_between(row[i], -3, 3);
            g_assert_cmpfloat(quota, >=, MAX(window.request, window.peak));
            group_stats_observe(group_stats, &window, cores);
            usage_window_add(&window, cores, window.request, NULL);
        }
        group_stats_end(group_stats, &window);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(quick_functions_are_near_the_exact_ones);
    ADD_TEST(products_are_openblas_own);
    ADD_TEST(gradients_match_finite_differences);
    ADD_TEST(verins_loss_is_the_likelihood_of_what_it_forecasts);
    ADD_TEST(it_learns_a_known_distribution);
    ADD_TEST(a_seed_repeats_the_training);
    ADD_TEST(the_scale_learns_only_from_its_own_examples);
    ADD_TEST(ridge_finds_a_line);
    ADD_TEST(features_are_as_published);
    ADD_TEST(features_stay_small_whatever_the_task);
    return g_test_run();
}
