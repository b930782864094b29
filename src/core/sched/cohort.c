#include "core/sched/cohort.h"

#include <math.h>

#include "base/hash.h"

/* Tasks are alike if their mean use is in the same one of this many bands up to the request. On a
 * square root scale, ten tell an idle task from one that keeps one core of 16 busy. */
#define LEVELS 10
/* Correlations of successive tasks: Cohen's conventions for a small and a medium one. Shuffled
 * tasks reach the first by chance. */
#define NO_RUNS 0.1
#define CLEAR_RUNS 0.3
#define ROUNDING 1e-9

/* The cores that a task counts at. */
typedef struct {
    double alone;
    double in_company;
} Demand;

static void reset(CohortSum *sum)
{
    if (!sum->alone)
        sum->alone = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    g_hash_table_remove_all(sum->alone);
    sum->cores = 0;
}

void cohorts_reset(Cohorts *cohorts, const RiseForecast *rises, double risk)
{
    cohorts->rises = *rises;
    cohorts->risk = risk;
    reset(&cohorts->next);
    reset(&cohorts->life);
}

void cohorts_clear(Cohorts *cohorts)
{
    g_clear_pointer(&cohorts->next.alone, g_hash_table_unref);
    g_clear_pointer(&cohorts->life.alone, g_hash_table_unref);
}

static int64_t cohort_of(const UsageWindow *track)
{
    double level = LEVELS * sqrt(usage_window_mean(track) / track->request);
    return hash_key(hash_number(hash_number((uint64_t)track->name, track->age), (uint64_t)level));
}

static Demand demand_in_step(const Cohorts *cohorts, const Mixture *use)
{
    /* A normal variable passes this rise with less than the risk. */
    double mean = mixture_mean(use), rise = sqrt(-2 * log(cohorts->risk) * mixture_variance(use));
    return (Demand){mean, fmax(mean, fmin(mean + rise, use->quota))};
}

/* Where like tasks come in runs, each has company, and the furthest forecast gives way to the bound
 * on its whole life. */
static Demand demand_for_life(const Cohorts *cohorts, const UsageWindow *track, const Mixture *far)
{
    double company = (cohorts->rises.correlation - NO_RUNS) / (CLEAR_RUNS - NO_RUNS);
    company = CLAMP(company, 0, 1);
    double bound = rise_bound(&cohorts->rises, track, cohorts->risk);
    Demand step = demand_in_step(cohorts, far);
    return (Demand){step.alone + company * (bound - step.alone),
                    bound + (1 - company) * fmax(0, step.in_company - bound)};
}

static void add(CohortSum *sum, int64_t cohort, Demand demand)
{
    double *first = g_hash_table_lookup(sum->alone, &cohort);
    double rise = demand.in_company - demand.alone;
    sum->cores += first ? *first + demand.in_company : demand.alone;
    if (first)
        *first = 0;
    else
        g_hash_table_insert(sum->alone, g_memdup2(&cohort, sizeof cohort),
                            g_memdup2(&rise, sizeof rise));
}

void cohorts_add(Cohorts *cohorts, const UsageWindow *track, const Mixture cores[FORECAST_HORIZONS])
{
    int64_t cohort = cohort_of(track);
    if (track->age)
        cohorts->next.cores += mixture_mean(&cores[0]);
    else
        add(&cohorts->next, cohort, demand_in_step(cohorts, &cores[0]));
    add(&cohorts->life, cohort, demand_for_life(cohorts, track, &cores[FORECAST_HORIZONS - 1]));
}

/* The candidate counts as high even alone: its company may be yet to start. */
static double with(const CohortSum *sum, int64_t cohort, Demand demand)
{
    const double *first = g_hash_table_lookup(sum->alone, &cohort);
    return sum->cores + (first ? *first : 0) + demand.in_company;
}

bool cohorts_fit(const Cohorts *cohorts, const UsageWindow *candidate,
                 const Mixture cores[FORECAST_HORIZONS], double capacity)
{
    int64_t cohort = cohort_of(candidate);
    Demand next = demand_in_step(cohorts, &cores[0]);
    Demand life = demand_for_life(cohorts, candidate, &cores[FORECAST_HORIZONS - 1]);
    return fmax(with(&cohorts->next, cohort, next), with(&cohorts->life, cohort, life)) <=
           capacity + ROUNDING;
}
