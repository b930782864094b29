#include "core/cpu/model_forecast.h"

Mixture model_forecast_use(const ModelForecast *forecast, size_t horizon, bool is_running)
{
    double alive = 1;
    for (size_t step = is_running; step <= horizon; step++)
        alive *= 1 - forecast->ending[step];
    return mixture_or_zero(forecast->use[horizon], 1 - alive);
}

double model_forecast_mean(const ModelForecast *forecast, size_t horizon)
{
    if (!forecast->has_distribution)
        return forecast->mean[horizon];
    Mixture use = model_forecast_use(forecast, horizon, false);
    return mixture_mean(&use);
}

void model_forecast_for_admission(const ModelForecast *forecast, Mixture cores[FORECAST_HORIZONS])
{
    static const size_t horizons[FORECAST_HORIZONS] = {0, 1, 3, MODEL_FORECAST_FAR};
    for (size_t i = 0; i < FORECAST_HORIZONS; i++)
        cores[i] = model_forecast_use(forecast, horizons[i], true);
}
