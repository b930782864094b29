#include "core/cpu/head.h"

#include <math.h>

#include "core/cpu/fast_math.h"
#include "core/cpu/features.h"

/* Each part has an output for every horizon. Verin's head has the first five. */
enum {
    ZERO,
    FULL,
    MAIN,
    MU,
    SCALE,
    OVER,
    WIDE,
    WIDE_MU,
    WIDE_SCALE,
    ENDING,
    PARTS
};

#define AT(part, horizon) ((size_t)(part)*MODEL_FORECAST_HORIZONS + (horizon))
#define STRIP ((float)MIXTURE_STRIP)
/* The logarithm of MIXTURE_STRIP. */
#define LOG_STRIP (-9.2103404F)
/* A hump's alpha runs from 0.5, which is nearly flat, to just under MIXTURE_MAX_ALPHA. */
#define LEAST_LOG_ALPHA (-0.7F)
#define LOG_ALPHA_RANGE 9.9F
/* The mean of use beyond the quota, which Mixture spreads evenly from 1 to 2 quotas. */
#define OVER_MEAN 1.5F
/* Is taken from the logit of ending, so that an untrained network gives it 12%. A judgement: most
 * tasks outlive a step. */
#define ENDING_OFFSET 2
/* Stands for the logarithm of 0. It is finite so that differences of it are not NAN. */
#define IMPOSSIBLE (-1e6F)
/* The weight of the mean's squared error against the log-likelihood. Likelihood alone favours idle
 * tasks, whose use is easy to hit exactly. A judgement, checked on the traces of
 * docs/benchmarks.md. */
#define MEAN_WEIGHT 20.0F
/* Components with less probability are dropped. A judgement: they are far below any risk that is
 * asked for, and would only cost time. */
#define LEAST_SHARE 1e-7F
/* Less probability of use beyond the quota counts as none. Training leaves about this much even
 * where no task has ever passed its quota. */
#define LEAST_OVER 3e-5F

size_t head_outputs(Head head)
{
    return AT(head == HEAD_BRIM ? PARTS : head == HEAD_VERIN ? OVER : 1, 0);
}

bool head_is_scale(Head head, size_t output)
{
    size_t part = output / MODEL_FORECAST_HORIZONS;
    return head != HEAD_SQUARES && (part == SCALE || part == WIDE_SCALE);
}

/* A hump's parameters, and their derivatives by the network's outputs. */
typedef struct {
    float mu;
    float log_alpha;
    float alpha;
    float mu_gradient;
    float scale_gradient;
} HumpShape;

INLINED HumpShape shape_of(float mu_output, float scale_output)
{
    float mu = fast_sigmoid(mu_output), share = fast_sigmoid(0.5F * scale_output);
    float log_alpha = LEAST_LOG_ALPHA + LOG_ALPHA_RANGE * share;
    return (HumpShape){mu, log_alpha, fast_exp(log_alpha), mu * (1 - mu),
                       0.5F * LOG_ALPHA_RANGE * share * (1 - share)};
}

/* brim's main hump is placed relative to the likeliest use, so the network learns only a
 * correction. Its second hump starts out wide. */
INLINED HumpShape main_shape(bool is_brim, float mu_output, float scale_output, float anchor)
{
    return shape_of(mu_output + (is_brim ? anchor / FEATURES_ODDS_SCALE : 0), scale_output);
}

INLINED HumpShape wide_shape(float mu_output, float scale_output)
{
    return shape_of(mu_output, scale_output - 2);
}

/* A value, and its derivatives by the two outputs of a hump. */
typedef struct {
    float value;
    float by_mu;
    float by_scale;
} WithGradients;

typedef struct {
    WithGradients log_density;
    WithGradients mean;
} HumpTerms;

INLINED HumpTerms hump_terms(HumpShape shape, float x)
{
    float mu = shape.mu, nu = 1 - mu, alpha = shape.alpha, scale = 1 / alpha;
    float left = fast_exp(-alpha * mu), right = fast_exp(-alpha * nu);
    float area = 2 - left - right, per_area = 1 / area;
    float area_by_mu = alpha * (left - right), area_by_scale = alpha * (mu * left + nu * right);
    float shift = ((mu + scale) * left - (nu + scale) * right) * per_area;
    float moment_by_scale =
        (scale + alpha * nu * (nu + scale)) * right - (scale + alpha * mu * (mu + scale)) * left;
    float distance = alpha * fabsf(x - mu);
    return (HumpTerms){
        {shape.log_alpha - distance - fast_log(area),
         shape.mu_gradient * ((x > mu ? alpha : -alpha) - area_by_mu * per_area),
         shape.scale_gradient * (1 - distance - area_by_scale * per_area)},
        {mu + shift, shape.mu_gradient * (1 - (area_by_scale + shift * area_by_mu) * per_area),
         shape.scale_gradient * (moment_by_scale - shift * area_by_scale) * per_area}};
}

/* One number for each component of the mixture. */
typedef struct {
    float zero;
    float full;
    float main;
    float over;
    float wide;
    float log_sum;
} Components;

INLINED Components softmax(Components logs)
{
    float top = MAX(MAX(MAX(logs.zero, logs.full), MAX(logs.over, logs.wide)), logs.main);
    Components weights = {fast_exp(logs.zero - top), fast_exp(logs.full - top),
                          fast_exp(logs.main - top), fast_exp(logs.over - top),
                          fast_exp(logs.wide - top), 0};
    float sum = weights.zero + weights.full + weights.main + weights.over + weights.wide,
          unit = 1 / sum;
    return (Components){unit * weights.zero, unit * weights.full, unit * weights.main,
                        unit * weights.over, unit * weights.wide, top + fast_log(sum)};
}

/* The offsets make the rare components rare in an untrained network. They are judgements, and the
 * model file depends on them. */
INLINED Components logits_of(bool is_brim, float zero, float full, float main, float over,
                             float wide)
{
    return is_brim ? (Components){zero - 2, full - 2, main, over - 8, wide - 1, 0}
                   : (Components){zero, full, main, IMPOSSIBLE, IMPOSSIBLE, 0};
}

/* Running values for each example, carried from one horizon to the next. */
typedef struct {
    float loss[HEAD_BATCH];
    float survival[HEAD_BATCH];
    float ending[MODEL_FORECAST_HORIZONS][HEAD_BATCH];
    float by_log_survival[MODEL_FORECAST_HORIZONS][HEAD_BATCH];
} LossTerms;

#define OUTPUT(part) batch->outputs[AT(part, horizon)][i]
#define GRADIENT(part) batch->gradients[AT(part, horizon)][i]

INLINED void add_ending_loss(LossBatch *batch, size_t horizon, LossTerms *terms)
{
    const float *before = batch->targets[horizon ? horizon - 1 : 0];
    const float least_before = horizon ? 0 : HEAD_ENDED;
#pragma omp simd
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        float ends = fast_sigmoid(OUTPUT(ENDING) - ENDING_OFFSET),
              survives = fast_sigmoid(ENDING_OFFSET - OUTPUT(ENDING));
        float at_risk = before[i] >= least_before ? 1 : 0;
        at_risk = batch->targets[horizon][i] > HEAD_UNKNOWN ? at_risk : 0;
        bool has_ended = batch->targets[horizon][i] < 0;
        terms->loss[i] -= at_risk * fast_log(has_ended ? ends : survives);
        GRADIENT(ENDING) = at_risk * (has_ended ? -survives : ends);
        terms->survival[i] *= survives;
        terms->ending[horizon][i] = ends;
    }
}

INLINED void add_use_loss(bool is_brim, LossBatch *batch, size_t horizon, LossTerms *terms)
{
#pragma omp simd
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        float target = batch->targets[horizon][i], x = fast_clamp(target, 0, is_brim ? 2 : 1);
        float counts = !is_brim || target >= 0 ? 1 : 0, inside = x > 1 + STRIP ? IMPOSSIBLE : 0;
        HumpTerms main =
            hump_terms(main_shape(is_brim, OUTPUT(MU), OUTPUT(SCALE), batch->anchors[i]), x);
        HumpTerms wide = hump_terms(wide_shape(OUTPUT(WIDE_MU), OUTPUT(WIDE_SCALE)), x);
        Components logits = logits_of(is_brim, OUTPUT(ZERO), OUTPUT(FULL), OUTPUT(MAIN),
                                      OUTPUT(OVER), OUTPUT(WIDE));
        Components prior = softmax(logits);
        Components posterior = softmax((Components){
            logits.zero + (x < STRIP ? -LOG_STRIP : IMPOSSIBLE),
            logits.full + inside + (x > 1 - STRIP ? -LOG_STRIP : IMPOSSIBLE),
            logits.main + inside + main.log_density.value, logits.over + (IMPOSSIBLE - inside),
            is_brim ? logits.wide + inside + wide.log_density.value : IMPOSSIBLE, 0});
        float mean = prior.full + OVER_MEAN * prior.over + prior.main * main.mean.value +
                     prior.wide * wide.mean.value;
        float residual = is_brim && target > HEAD_UNKNOWN ? terms->survival[i] * mean - x : 0;
        float by_mean = 2 * MEAN_WEIGHT * residual * terms->survival[i];
        terms->loss[i] +=
            counts * (prior.log_sum - posterior.log_sum) + MEAN_WEIGHT * residual * residual;
        GRADIENT(ZERO) = counts * (prior.zero - posterior.zero) - by_mean * prior.zero * mean;
        GRADIENT(FULL) = counts * (prior.full - posterior.full) + by_mean * prior.full * (1 - mean);
        GRADIENT(MAIN) = counts * (prior.main - posterior.main) +
                         by_mean * prior.main * (main.mean.value - mean);
        GRADIENT(MU) = by_mean * prior.main * main.mean.by_mu -
                       counts * posterior.main * main.log_density.by_mu;
        GRADIENT(SCALE) = by_mean * prior.main * main.mean.by_scale -
                          counts * posterior.main * main.log_density.by_scale;
        if (!is_brim)
            continue;
        GRADIENT(OVER) =
            counts * (prior.over - posterior.over) + by_mean * prior.over * (OVER_MEAN - mean);
        GRADIENT(WIDE) = counts * (prior.wide - posterior.wide) +
                         by_mean * prior.wide * (wide.mean.value - mean);
        GRADIENT(WIDE_MU) = by_mean * prior.wide * wide.mean.by_mu -
                            counts * posterior.wide * wide.log_density.by_mu;
        GRADIENT(WIDE_SCALE) = by_mean * prior.wide * wide.mean.by_scale -
                               counts * posterior.wide * wide.log_density.by_scale;
        terms->by_log_survival[horizon][i] = by_mean * mean;
    }
}

INLINED void add_squared_loss(LossBatch *batch, size_t horizon, LossTerms *terms)
{
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        GRADIENT(0) = OUTPUT(0) - MAX(0, batch->targets[horizon][i]);
        terms->loss[i] += 0.5F * GRADIENT(0) * GRADIENT(0);
    }
}

VECTORISED double head_loss(Head head, LossBatch *batch)
{
    LossTerms terms = {0};
    for (size_t i = 0; i < HEAD_BATCH; i++)
        terms.survival[i] = 1;
    size_t horizons = head == HEAD_BRIM ? MODEL_FORECAST_HORIZONS : FORECAST_HORIZONS;
    for (size_t horizon = 0; horizon < horizons; horizon++) {
        if (head == HEAD_SQUARES) {
            add_squared_loss(batch, horizon, &terms);
        } else if (head == HEAD_VERIN) {
            add_use_loss(false, batch, horizon, &terms);
        } else {
            add_ending_loss(batch, horizon, &terms);
            add_use_loss(true, batch, horizon, &terms);
        }
    }
    /* An ending lowers the mean at its own horizon and at all later ones. */
    for (size_t horizon = 0; horizon < MODEL_FORECAST_HORIZONS && head == HEAD_BRIM; horizon++)
        for (size_t later = horizon; later < MODEL_FORECAST_HORIZONS; later++)
            for (size_t i = 0; i < HEAD_BATCH; i++)
                GRADIENT(ENDING) -= terms.by_log_survival[later][i] * terms.ending[horizon][i];
    double loss = 0;
    for (size_t i = 0; i < HEAD_BATCH; i++)
        loss += terms.loss[i];
    return loss / HEAD_BATCH;
}

INLINED float drop_if_tiny(float share)
{
    return share > LEAST_SHARE ? share : 0;
}

INLINED void read_mixtures(bool is_brim, const float *outputs, float anchor, double quota,
                           ModelForecast *forecast)
{
    /* This computes a whole vector of horizons, which costs no more than a part of one. */
    float parts[PARTS][LANES];
#pragma omp simd
    for (size_t h = 0; h < LANES; h++) {
        Components weights =
            softmax(logits_of(is_brim, outputs[AT(ZERO, h)], outputs[AT(FULL, h)],
                              outputs[AT(MAIN, h)], outputs[AT(OVER, h)], outputs[AT(WIDE, h)]));
        HumpShape main = main_shape(is_brim, outputs[AT(MU, h)], outputs[AT(SCALE, h)], anchor);
        HumpShape wide = wide_shape(outputs[AT(WIDE_MU, h)], outputs[AT(WIDE_SCALE, h)]);
        /* The main hump gets the remaining probability, which rounding must not make negative. */
        parts[ZERO][h] = drop_if_tiny(weights.zero) * (1 - 3 * LEAST_SHARE);
        parts[FULL][h] = drop_if_tiny(weights.full) * (1 - 3 * LEAST_SHARE);
        parts[OVER][h] = weights.over > LEAST_OVER ? weights.over * (1 - 3 * LEAST_SHARE) : 0;
        parts[WIDE][h] = drop_if_tiny(weights.wide) * (1 - 3 * LEAST_SHARE);
        parts[MU][h] = main.mu;
        parts[SCALE][h] = main.alpha;
        parts[WIDE_MU][h] = wide.mu;
        parts[WIDE_SCALE][h] = wide.alpha;
        parts[ENDING][h] = is_brim ? fast_sigmoid(outputs[AT(ENDING, h)] - ENDING_OFFSET) : 0;
    }
    for (size_t h = 0; h < MODEL_FORECAST_HORIZONS; h++) {
        forecast->ending[h] = parts[ENDING][h];
        forecast->use[h] =
            (Mixture){quota,           parts[ZERO][h],
                      parts[FULL][h],  parts[MU][h],
                      parts[SCALE][h], {parts[WIDE][h], parts[WIDE_MU][h], parts[WIDE_SCALE][h]},
                      parts[OVER][h]};
    }
}

VECTORISED void head_read(Head head, const float *outputs, float anchor, double quota,
                          ModelForecast *forecast)
{
    forecast->has_distribution = head != HEAD_SQUARES;
    if (head == HEAD_BRIM)
        read_mixtures(true, outputs, anchor, quota, forecast);
    else if (head == HEAD_VERIN)
        read_mixtures(false, outputs, anchor, quota, forecast);
    else
        for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
            forecast->mean[horizon] = quota * MAX(0, outputs[horizon]);
}
