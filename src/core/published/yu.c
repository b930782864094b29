#include "core/published/yu.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sf_erf.h>
#include <gsl/gsl_sf_gamma.h>
#include <math.h>

/* From here Wilson and Hilferty's cube root is good to 1e-5, and GSL's series gets slow. */
#define LARGE_COUNT 1000
/* GSL's log_erfc overflows far past this. */
#define LARGEST_DEVIATION 1e6

const char *const strategy_names[STRATEGIES] = {"last", "median", "mean", "weighted"};

void run_series_add(RunSeries *series, double seconds)
{
    memmove(series->newest + 1, series->newest, (STRATEGY_LAYERS - 1) * sizeof *series->newest);
    series->newest[0] = seconds;
    series->sum += seconds;
    series->count++;
}

static double median(const double *values, size_t count)
{
    double sorted[STRATEGY_LAYERS] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t place = i;
        for (; place && sorted[place - 1] > values[i]; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = values[i];
    }
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

static double weighted(const double *values, size_t count)
{
    double sum = 0, weights = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (double)(STRATEGY_LAYERS - i) * values[i];
        weights += (double)(STRATEGY_LAYERS - i);
    }
    return sum / weights;
}

double strategy_predict(Strategy strategy, const RunSeries *series)
{
    size_t recent = MIN(series->count, STRATEGY_LAYERS);
    if (!recent)
        return NAN;
    switch (strategy) {
    case STRATEGY_LAST:
        return series->newest[0];
    case STRATEGY_MEDIAN:
        return median(series->newest, recent);
    case STRATEGY_MEAN:
        return series->sum / (double)series->count;
    default:
        return weighted(series->newest, recent);
    }
}

QueueingNode node_history_rates(const NodeHistory *history, double processors)
{
    return (QueueingNode){fmax(1, round(processors * history->arrivals / history->cpus)),
                          (history->arrivals - 1) /
                              (history->last_arrival - history->first_arrival),
                          history->seconds / history->ended};
}

/* P(Poisson(mean) <= count) */
static double poisson_up_to(double count, double mean)
{
    double n = count + 1;
    if (n < LARGE_COUNT)
        return gsl_sf_gamma_inc_Q(n, mean);
    return gsl_cdf_ugaussian_Q(3 * sqrt(n) * (cbrt(mean / n) - 1 + 1 / (9 * n)));
}

/* Erlang's C: the probability that all servers are busy. */
static double all_busy(double servers, double load)
{
    double offered = servers * load;
    double blocked = exp(servers * log(offered) - offered - gsl_sf_lngamma(servers + 1)) /
                     poisson_up_to(servers, offered);
    return blocked / (1 - load + load * blocked);
}

double cps_reliability(const QueueingNode *node, double seconds)
{
    double load = node->arrival_rate * node->service_time / node->servers;
    double served = node->servers * seconds / node->service_time, most = floor(served) - 1;
    if (!(load < 1 && most >= 0))
        return 0;
    /* P(X > w) = C load^(w + 1), and summing that over the Poisson Y gives another Poisson sum. */
    double arriving = node->arrival_rate * seconds;
    double queued = all_busy(node->servers, load) * poisson_up_to(most, served) *
                    exp((most + 1) * log(load) + served - arriving);
    return fmin(fmax(poisson_up_to(most, arriving) - queued, 0), 1);
}

static Assurance assure(double seconds, const RunSeries *series, const QueueingNode *nodes,
                        size_t replicas)
{
    Assurance assurance = {.seconds = seconds};
    for (size_t i = 0; i < replicas; i++)
        assurance.reliability = fmax(assurance.reliability, cps_reliability(&nodes[i], seconds));
    double count = (double)series->count, mean = series->sum / count;
    double deviation = fabs(seconds - mean) / (mean / sqrt(count));
    assurance.log_alpha = gsl_sf_log_erfc(fmin(deviation, LARGEST_DEVIATION) / M_SQRT2);
    assurance.log_paa = log(assurance.reliability) + assurance.log_alpha;
    return assurance;
}

static bool is_better(const Assurance *a, const Assurance *b)
{
    return a->log_paa != b->log_paa ? a->log_paa > b->log_paa : a->log_alpha > b->log_alpha;
}

CpsResult cps_predict(const RunSeries *series, bool is_local, unsigned switches,
                      const QueueingNode *nodes, size_t replicas)
{
    CpsResult result = {.best = STRATEGIES};
    switches &= is_local ? STRATEGIES_LOCAL : ~STRATEGIES_LOCAL;
    for (Strategy strategy = 0; strategy < STRATEGIES; strategy++) {
        result.of[strategy] = (Assurance){NAN, NAN, NAN, NAN};
        if (!series->count || !(switches >> strategy & 1))
            continue;
        result.of[strategy] = assure(strategy_predict(strategy, series), series, nodes, replicas);
        if (result.best == STRATEGIES || is_better(&result.of[strategy], &result.of[result.best]))
            result.best = strategy;
    }
    return result;
}
