#include "sched/cohort.h"

#include <math.h>

#define ROUNDING 1e-9

void cohorts_reset(Cohorts *cohorts, double risk)
{
    if (!cohorts->alone)
        cohorts->alone = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    g_hash_table_remove_all(cohorts->alone);
    cohorts->deviations = sqrt(-2 * log(risk));
    cohorts->cores = 0;
}

void cohorts_clear(Cohorts *cohorts)
{
    g_clear_pointer(&cohorts->alone, g_hash_table_unref);
}

void cohorts_add_running(Cohorts *cohorts, const Mixture *use)
{
    cohorts->cores += mixture_mean(use);
}

static double rise_of(const Cohorts *cohorts, const Mixture *use)
{
    return fmin(cohorts->deviations * sqrt(mixture_variance(use)),
                fmax(0, use->quota - mixture_mean(use)));
}

bool cohorts_fit(const Cohorts *cohorts, int64_t name, const Mixture *use, double capacity)
{
    const double *first = g_hash_table_lookup(cohorts->alone, &name);
    return !first ||
           cohorts->cores + *first + mixture_mean(use) + rise_of(cohorts, use) <= capacity + ROUNDING;
}

void cohorts_add_new(Cohorts *cohorts, int64_t name, const Mixture *use)
{
    double *first = g_hash_table_lookup(cohorts->alone, &name), rise = rise_of(cohorts, use);
    cohorts->cores += mixture_mean(use) + (first ? *first + rise : 0);
    if (first)
        *first = 0;
    else
        g_hash_table_insert(cohorts->alone, g_memdup2(&name, sizeof name), g_memdup2(&rise, sizeof rise));
}
