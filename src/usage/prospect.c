#include "usage/prospect.h"

Mixture prospect_use(const Prospect *prospect, size_t horizon, bool is_running)
{
    double alive = 1;
    for (size_t step = is_running; step <= horizon; step++)
        alive *= 1 - prospect->ending[step];
    return mixture_or_zero(prospect->use[horizon], 1 - alive);
}

double prospect_mean(const Prospect *prospect, size_t horizon)
{
    if (!prospect->has_distribution)
        return prospect->mean[horizon];
    Mixture use = prospect_use(prospect, horizon, false);
    return mixture_mean(&use);
}

void prospect_for_admission(const Prospect *prospect, Mixture cores[FORECAST_HORIZONS])
{
    static const size_t horizons[FORECAST_HORIZONS] = {0, 1, 3, PROSPECT_FAR};
    for (size_t i = 0; i < FORECAST_HORIZONS; i++)
        cores[i] = prospect_use(prospect, horizons[i], true);
}
