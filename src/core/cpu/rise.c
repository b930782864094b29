#include "core/cpu/rise.h"

#include <math.h>

/* The evidence, in independent idle tasks, with which each age class starts. It was chosen on
 * surf-week, over lengths of job, sizes of host and starting points: 0.1 broke the risk on some,
 * and 0.5 cost 0.01 of utilization. */
#define PRIOR_TASKS 0.3
/* The most tasks that count as one observation. A judgement: without a limit, identical tasks would
 * never teach anything, and with this one the prior weighs as much as three of them. */
#define LONGEST_RUN 10.0
/* The latest starts that the correlation goes by. Its standard error is then about 0.02. */
#define START_MEMORY 1000.0
/* First steps are taken to be alike until their squared deviations sum to well over this. It is
 * that of two tasks, one idle and one busy. */
#define PRIOR_SQUARES 0.5

/* A slow node stretches a prelude, so ages count in steps of work. */
static size_t class_of(const UsageWindow *window, size_t age)
{
    size_t work = (size_t)ceil((double)age * (1 - window->lag));
    return MIN(usage_window_age_class(work), RISE_AGE_CLASSES - 1);
}

static double headroom_of(const UsageWindow *window)
{
    return fmax(0, 1 - window->peak / window->request);
}

static void observe_start(RiseTable *table, double use)
{
    double change = table->starts > 0 ? use - table->latest : 0, deviation = use - table->mean;
    table->starts = fmin(table->starts + 1, START_MEMORY);
    table->latest = use;
    table->mean += deviation / table->starts;
    table->variance += (deviation * (use - table->mean) - table->variance) / table->starts;
    table->semivariance += (change * change / 2 - table->semivariance) / table->starts;
}

void rise_observe(RiseTable *table, const UsageWindow *window, double cores)
{
    RiseCounts *counts = &table->by_age[class_of(window, window->age)];
    double use = fmin(cores / window->request, 1), headroom = headroom_of(window);
    double rise = fmax(0, headroom - (1 - use));
    if (!window->age || class_of(window, window->age) > class_of(window, window->age - 1))
        counts->entered += headroom;
    counts->gone += rise;
    /* Squared, so that a jump to the request counts in full and a slightly higher peak hardly. */
    counts->risen += rise > 0 ? rise * rise / headroom : 0;
    if (!window->age)
        observe_start(table, use);
}

void rise_end(RiseTable *table, const UsageWindow *window)
{
    if (window->age)
        table->by_age[class_of(window, window->age - 1)].gone += headroom_of(window);
}

/* By von Neumann's ratio of successive differences to the variance. */
static double correlation_of(const RiseTable *table)
{
    double variance = table->variance + PRIOR_SQUARES / fmax(table->starts, 1);
    return fmax(0, 1 - table->semivariance / variance);
}

RiseForecast rise_forecast(const RiseTable *table)
{
    RiseForecast forecast = {.correlation = correlation_of(table)};
    /* So many tasks in a row say no more than one independent task would. */
    double run = (1 + forecast.correlation) / fmax(1 - forecast.correlation, 2 / LONGEST_RUN);
    double prior = PRIOR_TASKS * run, later = 0, younger[RISE_AGE_CLASSES] = {0};
    for (size_t i = 2; i < RISE_AGE_CLASSES; i++)
        younger[i] = younger[i - 1] + table->by_age[i - 1].risen;
    for (size_t i = RISE_AGE_CLASSES; i-- > 0;) {
        const RiseCounts *counts = &table->by_age[i];
        double left = fmax(0, counts->entered - counts->gone);
        /* Half the prior rises, until rises have been seen to come at younger ages, the first step
         * aside. Squared, so that a few stray rises count for little and a wave for much. */
        double seen = younger[i] / prior, unseen = prior / 2 / (1 + seen * seen);
        later = (unseen + counts->risen + left * later) / (prior + counts->gone + left);
        forecast.share[i] = later;
    }
    /* The shape goes from 0, an exponential tail, to 1/2, where the variance ends. It is high where
     * tasks come in runs and some have risen, since a run then rises as a whole or not at all. */
    double risen = younger[RISE_AGE_CLASSES - 1];
    forecast.shape = forecast.correlation / 2 * risen / (PRIOR_TASKS + risen);
    return forecast;
}

double rise_bound(const RiseForecast *forecast, const UsageWindow *window, double risk)
{
    double shape = forecast->shape;
    double tail = shape > 0 ? expm1(-shape * log(risk)) / shape : -log(risk);
    double share = fmin(1, tail * forecast->share[class_of(window, window->age)]);
    /* Passing peaks do not come at once, so a task counts at a mean. That of its whole life covers
     * a lull between busy spells, until the recent peak says that they are over. */
    double lately = fmaxf(window->cpu.latest[0], window->cpu.slow_average);
    double level = fmin(usage_window_recent_peak(window), fmax(lately, usage_window_mean(window)));
    return level + share * fmax(0, window->request - level);
}
