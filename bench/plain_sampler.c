#include "plain_sampler.h"

#include <glib.h>
#include <math.h>

typedef struct {
    const Mixture *task;
    double total; /* of the favoured density, before it is normalised */
    double left;  /* mass on each side of mu, times alpha */
    double right;
} Proposal;

static Proposal proposal_of(const Mixture *task)
{
    Mixture unit = *task;
    unit.quota = 1;
    return (Proposal){task, pow(1 + mixture_mean(&unit), 2) + mixture_variance(&unit),
                      -expm1(-task->alpha * task->mu), -expm1(-task->alpha * (1 - task->mu))};
}

static double draw(const Proposal *proposal, gsl_rng *random)
{
    const Mixture *task = proposal->task;
    double part = gsl_rng_uniform(random) * proposal->total;
    if (part < task->p_zero)
        return 0;
    if (part < task->p_zero + 4 * task->p_full)
        return 1;
    for (;;) {
        double u = gsl_rng_uniform(random) * (proposal->left + proposal->right) - proposal->left;
        double x = task->mu + copysign(log(1 - fabs(u)) / task->alpha, u);
        if (4 * gsl_rng_uniform(random) <= (1 + x) * (1 + x))
            return x;
    }
}

double plain_sampler_probability(const Mixture *tasks, size_t count, double capacity, size_t draws,
                                 gsl_rng *random)
{
    g_autofree Proposal *proposals = g_new(Proposal, count);
    for (size_t i = 0; i < count; i++)
        proposals[i] = proposal_of(&tasks[i]);
    double weights = 0;
    for (size_t n = 0; n < draws; n++) {
        double use = 0, weight = 1;
        for (size_t i = 0; i < count; i++) {
            double x = draw(&proposals[i], random);
            use += tasks[i].quota * x;
            weight *= proposals[i].total / ((1 + x) * (1 + x));
        }
        weights += use > capacity ? weight : 0;
    }
    return weights / (double)draws;
}
