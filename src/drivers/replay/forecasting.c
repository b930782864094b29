#include "drivers/replay/forecasting.h"

#include <math.h>

/* A floor, so that one outcome with a forecast density of 0 does not make the mean infinite. A
 * judgement: it is far below the log density of any ordinary miss. */
#define LEAST_LOG_DENSITY (-30.0)

const double forecasting_levels[FORECASTING_LEVELS] = {0.5, 0.1, 0.01, 0.001};

typedef struct {
    const Trace *trace;
    UsageScore *score;
    float (*means)[FORECAST_HORIZONS];
    double sums[FORECAST_HORIZONS];
    double squares[FORECAST_HORIZONS];
    double errors[FORECAST_HORIZONS];
    double distributions;
    double log_likelihood;
    double above[FORECASTING_LEVELS];
} Sums;

/* An outcome on an atom counts for the share of the atom that lies beyond each level. */
static void judge_distribution(Sums *sums, const Mixture *use, double cores, double request)
{
    double x = cores / use->quota;
    double log_density = mixture_log_density(use, x);
    bool is_atom = x < MIXTURE_STRIP || fabs(x - 1) <= MIXTURE_STRIP;
    sums->log_likelihood +=
        fmax(log_density + (is_atom ? 0 : log(request / use->quota)), LEAST_LOG_DENSITY);
    x = is_atom ? round(x) : x;
    double past = 1 - mixture_up_to(use, x), atom = !is_atom ? 0
                                                    : x > 0  ? use->p_full
                                                             : use->p_zero;
    for (size_t i = 0; i < FORECASTING_LEVELS; i++) {
        double room = forecasting_levels[i] - past;
        sums->above[i] += room <= 0 ? 0 : room >= atom ? 1 : room / atom;
    }
    sums->distributions++;
}

static void take(void *data, Moment moment, const ModelForecast *forecast)
{
    Sums *sums = data;
    const Trace *trace = sums->trace;
    const TraceTask *task = &trace->tasks[moment.task];
    double request = trace->request[moment.row];
    size_t step = trace_step_of(trace, moment.row);
    time_series_add(&sums->score->used, step, trace->cpu[moment.row]);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        size_t row = moment.row + horizon + 1;
        double cores = row < task->first + task->rows ? trace->cpu[row] : 0;
        double mean = model_forecast_mean(forecast, horizon), truth = cores / request;
        sums->sums[horizon] += truth;
        sums->squares[horizon] += truth * truth;
        sums->errors[horizon] += (mean / request - truth) * (mean / request - truth);
        if (!horizon) {
            time_series_add(&sums->score->expected, step + 1, mean);
            pairs_add(&sums->score->pairs, mean, cores);
        }
        if (sums->means)
            sums->means[moment.row][horizon] = (float)mean;
        if (forecast->has_distribution) {
            Mixture use = model_forecast_use(forecast, horizon, false);
            judge_distribution(sums, &use, cores, request);
        }
    }
}

UsageScore forecasting_score(const Trace *trace, const SeriesSet *series, UsageLearner *learner,
                             float (*means)[FORECAST_HORIZONS])
{
    UsageScore score = {0};
    Sums sums = {trace, &score, .means = means};
    playback_run(trace, series, learner, &(ForecastTaker){take, &sums});
    double judged = sums.distributions > 0 ? sums.distributions : NAN;
    score.log_likelihood = sums.log_likelihood / judged;
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        double spread = sums.squares[horizon] -
                        sums.sums[horizon] * sums.sums[horizon] / (double)trace->row_count;
        score.r2_by_horizon[horizon] =
            spread > 1e-9 * sums.squares[horizon] ? 1 - sums.errors[horizon] / spread : NAN;
        score.r2 += score.r2_by_horizon[horizon] / FORECAST_HORIZONS;
    }
    for (size_t i = 0; i < FORECASTING_LEVELS; i++)
        score.above[i] = sums.above[i] / judged;
    return score;
}
