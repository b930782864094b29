#include "core/cpu/model_selector.h"

#include <math.h>

enum {
    EMPIRICAL,
    MODEL
};

/* The model must have been scored so often, and the lead keeps this share of itself at each step,
 * so that about ten count. One step adds at most the third. All are judgements. */
#define LEAST_ROUNDS 3
#define LEAD_KEPT 0.9
#define MOST_GAIN 4.0
/* Cores. Sampling is no more exact. */
#define NOISE 0.02
/* A step this far above the model's forecast is no chance deviation. */
#define STALE_DEVIATIONS 4

/* Dawid and Sebastiani (1999): the lower the better, and best for the true mean and variance. */
static double penalty(const ModelSelector *selector, size_t who, double cores)
{
    double miss = cores - selector->means[who];
    return miss * miss / selector->variances[who] + log(selector->variances[who]);
}

void selector_observe(ModelSelector *selector, double cores)
{
    if (selector->has_forecasts) {
        double gain = penalty(selector, EMPIRICAL, cores) - penalty(selector, MODEL, cores);
        selector->lead = LEAD_KEPT * selector->lead + fmax(fmin(gain, MOST_GAIN), -MOST_GAIN);
        selector->rounds++;
    }
    selector->has_forecasts = false;
}

/* The model sees whole steps only, and the one that is filling may have left it behind. */
static bool is_stale(const ModelSelector *selector, const UsageWindow *window)
{
    return window->open_seconds > 0 &&
           window->open_core_seconds / window->open_seconds >
               selector->means[MODEL] + STALE_DEVIATIONS * sqrt(selector->variances[MODEL]);
}

void selector_choose(ModelSelector *selector, const UsageModel *model, const UsageWindow *window,
                     Forecast *forecast)
{
    bool leads = selector->rounds >= LEAST_ROUNDS && selector->lead > 0;
    if (!window->age || (selector->has_forecasts && !leads))
        return;
    ModelForecast outputs = usage_model_forecast(model, window);
    const Mixture *next[] = {[EMPIRICAL] = &forecast->cores[0], [MODEL] = &outputs.use[0]};
    for (size_t who = EMPIRICAL; who <= MODEL && !selector->has_forecasts; who++) {
        selector->means[who] = mixture_mean(next[who]);
        selector->variances[who] = mixture_variance(next[who]) + NOISE * NOISE;
    }
    selector->has_forecasts = true;
    if (!leads || is_stale(selector, window))
        return;
    /* The queue's step is not the model's, so ages tell it little of when the job ends. */
    memset(outputs.ending, 0, FORECAST_HORIZONS * sizeof *outputs.ending);
    Mixture rest_of_life = forecast->cores[FORECAST_HORIZONS - 1];
    model_forecast_for_admission(&outputs, forecast->cores);
    if (forecast->basis == BASIS_LIKE_JOBS &&
        mixture_mean(&rest_of_life) > mixture_mean(&forecast->cores[FORECAST_HORIZONS - 1]))
        forecast->cores[FORECAST_HORIZONS - 1] = rest_of_life;
    forecast->basis = BASIS_MODEL;
}
