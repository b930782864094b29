#include "core/sched/tally.h"

#include <math.h>

#include "core/risk/bursts.h"

void tally_reset(Tally *tally, double capacity, double burst_headroom)
{
    tally->capacity = capacity;
    tally->burst_headroom = burst_headroom;
    tally->bursts = 0;
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        if (!tally->tasks[horizon])
            tally->tasks[horizon] = g_array_new(false, false, sizeof(Mixture));
        g_array_set_size(tally->tasks[horizon], 0);
        tally->summed[horizon] = 0;
        sum_init(&tally->totals[horizon], capacity);
    }
}

void tally_clear(Tally *tally)
{
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        g_clear_pointer(&tally->tasks[horizon], g_array_unref);
}

void tally_add(Tally *tally, const Mixture cores[FORECAST_HORIZONS])
{
    tally->bursts += bursts_deviation(&cores[0]);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        g_array_append_vals(tally->tasks[horizon], &cores[horizon], 1);
}

static const SumDistribution *total_at(Tally *tally, size_t horizon)
{
    const GArray *tasks = tally->tasks[horizon];
    for (size_t *summed = &tally->summed[horizon]; *summed < tasks->len; ++*summed)
        sum_add(&tally->totals[horizon], &g_array_index(tasks, Mixture, *summed));
    return &tally->totals[horizon];
}

/* No burst takes the tasks past the most that they can use. */
static double above(const SumDistribution *total, double cores, double shared_burst)
{
    double alone = sum_above(total, cores);
    return alone > 0 && shared_burst > 0 ? sum_above(total, cores - shared_burst) : alone;
}

static double risk_at(Tally *tally, size_t horizon, const Mixture *candidate, double shared_burst)
{
    GArray *tasks = g_array_append_vals(tally->tasks[horizon], candidate, 1);
    const Mixture *all = (const Mixture *)tasks->data;
    bool is_near_top = shared_burst == 0 && sum_is_near_top(all, tasks->len, tally->capacity);
    SumDistribution total;
    if (is_near_top)
        sum_fill(&total, all, tasks->len, tally->capacity);
    g_array_set_size(tasks, tasks->len - 1);
    if (!is_near_top) {
        total = *total_at(tally, horizon);
        sum_add(&total, candidate);
    }
    return above(&total, tally->capacity, shared_burst);
}

double tally_risk(Tally *tally, const Mixture candidate[FORECAST_HORIZONS], double enough)
{
    double shared_burst = tally->burst_headroom * (tally->bursts + bursts_deviation(&candidate[0]));
    double worst = 0;
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS && worst <= enough; horizon++)
        if (!horizon || candidate[horizon].p_zero < 1)
            worst = fmax(worst, risk_at(tally, horizon, &candidate[horizon], shared_burst));
    return worst;
}

double tally_above(Tally *tally, double cores)
{
    return above(total_at(tally, 0), cores, tally->burst_headroom * tally->bursts);
}
