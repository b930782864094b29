#include "sched/cohort.h"

#include <math.h>

#include "model/hash.h"

#define YOUNG_STEPS 48
#define LEVELS 10
#define FAR (FORECAST_HORIZONS - 1)
#define ROUNDING 1e-9

static void reset(CohortSum *sum)
{
    if (!sum->alone)
        sum->alone = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    g_hash_table_remove_all(sum->alone);
    sum->cores = 0;
}

void cohorts_reset(Cohorts *cohorts, double risk)
{
    cohorts->deviations = sqrt(-2 * log(risk));
    reset(&cohorts->next);
    reset(&cohorts->far);
}

void cohorts_clear(Cohorts *cohorts)
{
    g_clear_pointer(&cohorts->next.alone, g_hash_table_unref);
    g_clear_pointer(&cohorts->far.alone, g_hash_table_unref);
}

static int64_t cohort_of(const Track *track)
{
    double level = track->age ? 1 + LEVELS * sqrt(track_mean(track) / track->request) : 0;
    return hash_key(hash_number((uint64_t)track->name, (uint64_t)level));
}

static double rise_of(const Cohorts *cohorts, const Mixture *use, double mean)
{
    return fmin(cohorts->deviations * sqrt(mixture_variance(use)), fmax(0, use->quota - mean));
}

/* cohort is NULL for a task that has none. */
static void add(const Cohorts *cohorts, CohortSum *sum, const int64_t *cohort, const Mixture *use)
{
    double mean = mixture_mean(use);
    sum->cores += mean;
    if (!cohort)
        return;
    double *first = g_hash_table_lookup(sum->alone, cohort), rise = rise_of(cohorts, use, mean);
    if (first) {
        sum->cores += *first + rise;
        *first = 0;
    } else {
        g_hash_table_insert(sum->alone, g_memdup2(cohort, sizeof *cohort),
                            g_memdup2(&rise, sizeof rise));
    }
}

void cohorts_add(Cohorts *cohorts, const Track *track, const Mixture cores[FORECAST_HORIZONS])
{
    int64_t cohort = cohort_of(track);
    add(cohorts, &cohorts->next, track->age ? NULL : &cohort, &cores[0]);
    add(cohorts, &cohorts->far, track->age < YOUNG_STEPS ? &cohort : NULL, &cores[FAR]);
}

/* The candidate counts as high even alone: its first steps may put it in any cohort. */
static double with(const Cohorts *cohorts, const CohortSum *sum, int64_t cohort, const Mixture *use)
{
    const double *first = g_hash_table_lookup(sum->alone, &cohort);
    double mean = mixture_mean(use);
    return sum->cores + (first ? *first : 0) + mean + rise_of(cohorts, use, mean);
}

bool cohorts_fit(const Cohorts *cohorts, const Track *candidate,
                 const Mixture cores[FORECAST_HORIZONS], double capacity)
{
    int64_t cohort = cohort_of(candidate);
    return fmax(with(cohorts, &cohorts->next, cohort, &cores[0]),
                with(cohorts, &cohorts->far, cohort, &cores[FAR])) <= capacity + ROUNDING;
}
