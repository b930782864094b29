#include "usage/contest.h"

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
static double penalty(const Contest *contest, size_t who, double cores)
{
    double miss = cores - contest->means[who];
    return miss * miss / contest->variances[who] + log(contest->variances[who]);
}

void contest_observe(Contest *contest, double cores)
{
    if (contest->is_posed) {
        double gain = penalty(contest, FIRST, cores) - penalty(contest, MODEL, cores);
        contest->lead = LEAD_KEPT * contest->lead + fmax(fmin(gain, MOST_GAIN), -MOST_GAIN);
        contest->rounds++;
    }
    contest->is_posed = false;
    track_add(&contest->track, cores, contest->track.request, NULL);
}

/* The model sees whole steps only, and the one that is filling may have left it behind. */
static bool is_stale(const Contest *contest, const Trail *trail)
{
    return trail->open_seconds > 0 &&
           trail->open_core_seconds / trail->open_seconds >
               contest->means[MODEL] + STALE_DEVIATIONS * sqrt(contest->variances[MODEL]);
}

void contest_choose(Contest *contest, const UsageModel *model, const Trail *trail,
                    Forecast *forecast)
{
    bool leads = contest->rounds >= LEAST_ROUNDS && contest->lead > 0;
    if (!contest->track.age || (contest->is_posed && !leads))
        return;
    Prospect prospect;
    usage_model_forecast(model, &(const Track *){&contest->track}, 1, &prospect);
    const Mixture *next[] = {[FIRST] = &forecast->cores[0], [MODEL] = &prospect.use[0]};
    for (size_t who = FIRST; who <= MODEL && !contest->is_posed; who++) {
        contest->means[who] = mixture_mean(next[who]);
        contest->variances[who] = mixture_variance(next[who]) + NOISE * NOISE;
    }
    contest->is_posed = true;
    if (!leads || is_stale(contest, trail))
        return;
    /* The queue's step is not the model's, so ages tell it little of when the job ends. */
    memset(prospect.ending, 0, FORECAST_HORIZONS * sizeof *prospect.ending);
    Mixture rest_of_life = forecast->cores[FORECAST_HORIZONS - 1];
    prospect_for_admission(&prospect, forecast->cores);
    if (forecast->basis == BASIS_LIKE_JOBS &&
        mixture_mean(&rest_of_life) > mixture_mean(&forecast->cores[FORECAST_HORIZONS - 1]))
        forecast->cores[FORECAST_HORIZONS - 1] = rest_of_life;
    forecast->basis = BASIS_MODEL;
}
