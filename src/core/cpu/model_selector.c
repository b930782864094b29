#include "core/cpu/model_selector.h"

#include <math.h>

enum {
    FIRST,
    MODEL
};

#define LEAST_ROUNDS 3
#define LEAD_KEPT 0.9
/* No one step decides the contest. */
#define MOST_GAIN 4.0
/* Cores. Sampling is no more exact. */
#define NOISE 0.02
#define STALE_DEVIATIONS 4

/* Dawid and Sebastiani (1999): the lower the better, and best for the true mean and variance. */
static double penalty(const ModelSelector *selector, size_t who, double cores)
{
    double miss = cores - selector->means[who];
    return miss * miss / selector->variances[who] + log(selector->variances[who]);
}

void selector_observe(ModelSelector *selector, double cores)
{
    if (selector->is_posed) {
        double gain = penalty(selector, FIRST, cores) - penalty(selector, MODEL, cores);
        selector->lead = LEAD_KEPT * selector->lead + fmax(fmin(gain, MOST_GAIN), -MOST_GAIN);
        selector->rounds++;
    }
    selector->is_posed = false;
    usage_window_add(&selector->track, cores, selector->track.request, NULL);
}

/* The model sees whole steps only, and the one that is filling may have left it behind. */
static bool is_stale(const ModelSelector *selector, const Trail *trail)
{
    return trail->open_seconds > 0 &&
           trail->open_core_seconds / trail->open_seconds >
               selector->means[MODEL] + STALE_DEVIATIONS * sqrt(selector->variances[MODEL]);
}

void selector_choose(ModelSelector *selector, const UsageModel *model, const Trail *trail,
                     Forecast *forecast)
{
    bool leads = selector->rounds >= LEAST_ROUNDS && selector->lead > 0;
    if (!selector->track.age || (selector->is_posed && !leads))
        return;
    ModelForecast model_forecast;
    usage_model_forecast(model, &(const UsageWindow *){&selector->track}, 1, &model_forecast);
    const Mixture *next[] = {[FIRST] = &forecast->cores[0], [MODEL] = &model_forecast.use[0]};
    for (size_t who = FIRST; who <= MODEL && !selector->is_posed; who++) {
        selector->means[who] = mixture_mean(next[who]);
        selector->variances[who] = mixture_variance(next[who]) + NOISE * NOISE;
    }
    selector->is_posed = true;
    if (!leads || is_stale(selector, trail))
        return;
    /* The queue's step is not the model's, so ages tell it little of when the job ends. */
    memset(model_forecast.ending, 0, FORECAST_HORIZONS * sizeof *model_forecast.ending);
    Mixture rest_of_life = forecast->cores[FORECAST_HORIZONS - 1];
    model_forecast_for_admission(&model_forecast, forecast->cores);
    if (forecast->basis == BASIS_LIKE_JOBS &&
        mixture_mean(&rest_of_life) > mixture_mean(&forecast->cores[FORECAST_HORIZONS - 1]))
        forecast->cores[FORECAST_HORIZONS - 1] = rest_of_life;
    forecast->basis = BASIS_MODEL;
}
