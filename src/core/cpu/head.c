#include "core/cpu/head.h"

#include <math.h>

#include "core/cpu/features.h"
#include "core/cpu/quick.h"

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
#define LOG_STRIP (-9.2103404F)
#define LEAST_LOG_ALPHA (-0.7F)
#define LOG_ALPHA_RANGE 9.9F
#define IMPOSSIBLE (-1e6F)
/* The squared error of the mean, against the likelihood. It turns the network to the busy tasks. */
#define MEAN_WEIGHT 20.0F
/* Smaller shares only cost time. */
#define LEAST_SHARE 1e-7F
/* Training leaves about this much where no task has ever passed its quota. */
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

/* A hump's parameters, and their slopes by their outputs. */
typedef struct {
    float mu;
    float log_alpha;
    float alpha;
    float mu_slope;
    float scale_slope;
} Shape;

INLINED Shape shape_of(float mu_output, float scale_output)
{
    float mu = quick_sigmoid(mu_output), share = quick_sigmoid(0.5F * scale_output);
    float log_alpha = LEAST_LOG_ALPHA + LOG_ALPHA_RANGE * share;
    return (Shape){mu, log_alpha, quick_exp(log_alpha), mu * (1 - mu),
                   0.5F * LOG_ALPHA_RANGE * share * (1 - share)};
}

/* brim's main hump starts out on the likeliest use, and its second one wide. */
INLINED Shape main_shape(bool is_rich, float mu_output, float scale_output, float anchor)
{
    return shape_of(mu_output + (is_rich ? anchor / FEATURES_ODDS_SCALE : 0), scale_output);
}

INLINED Shape wide_shape(float mu_output, float scale_output)
{
    return shape_of(mu_output, scale_output - 2);
}

/* A value, and its slopes by a hump's two outputs. */
typedef struct {
    float value;
    float by_mu;
    float by_scale;
} Sloped;

typedef struct {
    Sloped log_density;
    Sloped mean;
} HumpMarks;

INLINED HumpMarks mark_hump(Shape shape, float x)
{
    float mu = shape.mu, nu = 1 - mu, alpha = shape.alpha, scale = 1 / alpha;
    float left = quick_exp(-alpha * mu), right = quick_exp(-alpha * nu);
    float area = 2 - left - right, per_area = 1 / area;
    float area_by_mu = alpha * (left - right), area_by_scale = alpha * (mu * left + nu * right);
    float shift = ((mu + scale) * left - (nu + scale) * right) * per_area;
    float moment_by_scale =
        (scale + alpha * nu * (nu + scale)) * right - (scale + alpha * mu * (mu + scale)) * left;
    float distance = alpha * fabsf(x - mu);
    return (HumpMarks){{shape.log_alpha - distance - quick_log(area),
                        shape.mu_slope * ((x > mu ? alpha : -alpha) - area_by_mu * per_area),
                        shape.scale_slope * (1 - distance - area_by_scale * per_area)},
                       {mu + shift,
                        shape.mu_slope * (1 - (area_by_scale + shift * area_by_mu) * per_area),
                        shape.scale_slope * (moment_by_scale - shift * area_by_scale) * per_area}};
}

/* One number for each way that a task can spend a step. */
typedef struct {
    float zero;
    float full;
    float main;
    float over;
    float wide;
    float log_sum;
} Ways;

INLINED Ways softmax(Ways logs)
{
    float top = MAX(MAX(MAX(logs.zero, logs.full), MAX(logs.over, logs.wide)), logs.main);
    Ways ways = {quick_exp(logs.zero - top), quick_exp(logs.full - top), quick_exp(logs.main - top),
                 quick_exp(logs.over - top), quick_exp(logs.wide - top), 0};
    float sum = ways.zero + ways.full + ways.main + ways.over + ways.wide, unit = 1 / sum;
    return (Ways){unit * ways.zero, unit * ways.full, unit * ways.main,
                  unit * ways.over, unit * ways.wide, top + quick_log(sum)};
}

/* The rare ways start out rare. */
INLINED Ways logits_of(bool is_rich, float zero, float full, float main, float over, float wide)
{
    return is_rich ? (Ways){zero - 2, full - 2, main, over - 8, wide - 1, 0}
                   : (Ways){zero, full, main, IMPOSSIBLE, IMPOSSIBLE, 0};
}

/* For each example, as the horizons go by. */
typedef struct {
    float loss[HEAD_BATCH];
    float survival[HEAD_BATCH];
    float ending[MODEL_FORECAST_HORIZONS][HEAD_BATCH];
    float by_log_survival[MODEL_FORECAST_HORIZONS][HEAD_BATCH];
} Tab;

#define OUTPUT(part) loss_batch->outputs[AT(part, horizon)][i]
#define SLOPE(part) loss_batch->slopes[AT(part, horizon)][i]

INLINED void mark_ending(LossBatch *loss_batch, size_t horizon, Tab *tab)
{
    const float *before = loss_batch->targets[horizon ? horizon - 1 : 0];
    const float least_before = horizon ? 0 : HEAD_ENDED;
#pragma omp simd
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        float ends = quick_sigmoid(OUTPUT(ENDING) - 2), goes_on = quick_sigmoid(2 - OUTPUT(ENDING));
        float at_stake = before[i] >= least_before ? 1 : 0;
        at_stake = loss_batch->targets[horizon][i] > HEAD_UNKNOWN ? at_stake : 0;
        bool has_ended = loss_batch->targets[horizon][i] < 0;
        tab->loss[i] -= at_stake * quick_log(has_ended ? ends : goes_on);
        SLOPE(ENDING) = at_stake * (has_ended ? -goes_on : ends);
        tab->survival[i] *= goes_on;
        tab->ending[horizon][i] = ends;
    }
}

INLINED void mark_use(bool is_rich, LossBatch *loss_batch, size_t horizon, Tab *tab)
{
#pragma omp simd
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        float target = loss_batch->targets[horizon][i], x = quick_clamp(target, 0, is_rich ? 2 : 1);
        float counts = !is_rich || target >= 0 ? 1 : 0, inside = x > 1 + STRIP ? IMPOSSIBLE : 0;
        HumpMarks main =
            mark_hump(main_shape(is_rich, OUTPUT(MU), OUTPUT(SCALE), loss_batch->anchors[i]), x);
        HumpMarks wide = mark_hump(wide_shape(OUTPUT(WIDE_MU), OUTPUT(WIDE_SCALE)), x);
        Ways logits = logits_of(is_rich, OUTPUT(ZERO), OUTPUT(FULL), OUTPUT(MAIN), OUTPUT(OVER),
                                OUTPUT(WIDE));
        Ways prior = softmax(logits);
        Ways blame = softmax((Ways){
            logits.zero + (x < STRIP ? -LOG_STRIP : IMPOSSIBLE),
            logits.full + inside + (x > 1 - STRIP ? -LOG_STRIP : IMPOSSIBLE),
            logits.main + inside + main.log_density.value, logits.over + (IMPOSSIBLE - inside),
            is_rich ? logits.wide + inside + wide.log_density.value : IMPOSSIBLE, 0});
        float mean = prior.full + 1.5F * prior.over + prior.main * main.mean.value +
                     prior.wide * wide.mean.value;
        float miss = is_rich && target > HEAD_UNKNOWN ? tab->survival[i] * mean - x : 0;
        float pull = 2 * MEAN_WEIGHT * miss * tab->survival[i];
        tab->loss[i] += counts * (prior.log_sum - blame.log_sum) + MEAN_WEIGHT * miss * miss;
        SLOPE(ZERO) = counts * (prior.zero - blame.zero) - pull * prior.zero * mean;
        SLOPE(FULL) = counts * (prior.full - blame.full) + pull * prior.full * (1 - mean);
        SLOPE(MAIN) =
            counts * (prior.main - blame.main) + pull * prior.main * (main.mean.value - mean);
        SLOPE(MU) =
            pull * prior.main * main.mean.by_mu - counts * blame.main * main.log_density.by_mu;
        SLOPE(SCALE) = pull * prior.main * main.mean.by_scale -
                       counts * blame.main * main.log_density.by_scale;
        if (!is_rich)
            continue;
        SLOPE(OVER) = counts * (prior.over - blame.over) + pull * prior.over * (1.5F - mean);
        SLOPE(WIDE) =
            counts * (prior.wide - blame.wide) + pull * prior.wide * (wide.mean.value - mean);
        SLOPE(WIDE_MU) =
            pull * prior.wide * wide.mean.by_mu - counts * blame.wide * wide.log_density.by_mu;
        SLOPE(WIDE_SCALE) = pull * prior.wide * wide.mean.by_scale -
                            counts * blame.wide * wide.log_density.by_scale;
        tab->by_log_survival[horizon][i] = pull * mean;
    }
}

INLINED void mark_squares(LossBatch *loss_batch, size_t horizon, Tab *tab)
{
    for (size_t i = 0; i < HEAD_BATCH; i++) {
        SLOPE(0) = OUTPUT(0) - MAX(0, loss_batch->targets[horizon][i]);
        tab->loss[i] += 0.5F * SLOPE(0) * SLOPE(0);
    }
}

VECTORISED double head_mark(Head head, LossBatch *loss_batch)
{
    Tab tab = {0};
    for (size_t i = 0; i < HEAD_BATCH; i++)
        tab.survival[i] = 1;
    size_t horizons = head == HEAD_BRIM ? MODEL_FORECAST_HORIZONS : FORECAST_HORIZONS;
    for (size_t horizon = 0; horizon < horizons; horizon++) {
        if (head == HEAD_SQUARES) {
            mark_squares(loss_batch, horizon, &tab);
        } else if (head == HEAD_VERIN) {
            mark_use(false, loss_batch, horizon, &tab);
        } else {
            mark_ending(loss_batch, horizon, &tab);
            mark_use(true, loss_batch, horizon, &tab);
        }
    }
    /* An ending lowers the mean at its own horizon and at all later ones. */
    for (size_t horizon = 0; horizon < MODEL_FORECAST_HORIZONS && head == HEAD_BRIM; horizon++)
        for (size_t later = horizon; later < MODEL_FORECAST_HORIZONS; later++)
            for (size_t i = 0; i < HEAD_BATCH; i++)
                SLOPE(ENDING) -= tab.by_log_survival[later][i] * tab.ending[horizon][i];
    double loss = 0;
    for (size_t i = 0; i < HEAD_BATCH; i++)
        loss += tab.loss[i];
    return loss / HEAD_BATCH;
}

INLINED float unless_faint(float share)
{
    return share > LEAST_SHARE ? share : 0;
}

INLINED void read_mixtures(bool is_rich, const float *outputs, float anchor, double quota,
                           ModelForecast *model_forecast)
{
    /* A whole vector costs no more than a part of one. */
    float parts[PARTS][LANES];
#pragma omp simd
    for (size_t h = 0; h < LANES; h++) {
        Ways ways =
            softmax(logits_of(is_rich, outputs[AT(ZERO, h)], outputs[AT(FULL, h)],
                              outputs[AT(MAIN, h)], outputs[AT(OVER, h)], outputs[AT(WIDE, h)]));
        Shape main = main_shape(is_rich, outputs[AT(MU, h)], outputs[AT(SCALE, h)], anchor);
        Shape wide = wide_shape(outputs[AT(WIDE_MU, h)], outputs[AT(WIDE_SCALE, h)]);
        /* Rounding must leave the main hump, which is the rest, no less than nothing. */
        parts[ZERO][h] = unless_faint(ways.zero) * (1 - 3 * LEAST_SHARE);
        parts[FULL][h] = unless_faint(ways.full) * (1 - 3 * LEAST_SHARE);
        parts[OVER][h] = ways.over > LEAST_OVER ? ways.over * (1 - 3 * LEAST_SHARE) : 0;
        parts[WIDE][h] = unless_faint(ways.wide) * (1 - 3 * LEAST_SHARE);
        parts[MU][h] = main.mu;
        parts[SCALE][h] = main.alpha;
        parts[WIDE_MU][h] = wide.mu;
        parts[WIDE_SCALE][h] = wide.alpha;
        parts[ENDING][h] = is_rich ? quick_sigmoid(outputs[AT(ENDING, h)] - 2) : 0;
    }
    for (size_t h = 0; h < MODEL_FORECAST_HORIZONS; h++) {
        model_forecast->ending[h] = parts[ENDING][h];
        model_forecast->use[h] =
            (Mixture){quota,           parts[ZERO][h],
                      parts[FULL][h],  parts[MU][h],
                      parts[SCALE][h], {parts[WIDE][h], parts[WIDE_MU][h], parts[WIDE_SCALE][h]},
                      parts[OVER][h]};
    }
}

VECTORISED void head_read(Head head, const float *outputs, float anchor, double quota,
                          ModelForecast *model_forecast)
{
    model_forecast->has_distribution = head != HEAD_SQUARES;
    if (head == HEAD_BRIM)
        read_mixtures(true, outputs, anchor, quota, model_forecast);
    else if (head == HEAD_VERIN)
        read_mixtures(false, outputs, anchor, quota, model_forecast);
    else
        for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
            model_forecast->mean[horizon] = quota * MAX(0, outputs[horizon]);
}
