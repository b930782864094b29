#include "core/runtime/sharing.h"

#include <glib.h>
#include <math.h>

#include "base/order.h"

/* A core that is used this little counts as free. A judgement: a new job would get most of it. */
#define SLACK 0.25

typedef struct {
    Competitor *competitor;
    double left;
    double part; /* of its demand and weight that still counts */
    double rate;
} Runner;

static int by_demand_for_weight(const void *a, const void *b)
{
    const Competitor *left = ((const Runner *)a)->competitor,
                     *right = ((const Runner *)b)->competitor;
    double first = left->demand / left->weight, second = right->demand / right->weight;
    return compare_numbers(first, second);
}

/* Max-min fairness: those that demand least for their weight come first, and leave the rest to
 * the others. Returns the one that ends next, or NULL. */
static Runner *share(Runner *runners, size_t count, double cores)
{
    double weight = 0;
    for (size_t i = 0; i < count; i++)
        weight += runners[i].part * runners[i].competitor->weight;
    Runner *next = NULL;
    for (Runner *runner = runners; runner < runners + count; runner++) {
        double claim = runner->part * runner->competitor->weight;
        if (!(claim > 0))
            continue;
        runner->rate =
            fmin(runner->part * runner->competitor->demand, cores * claim / fmax(weight, claim));
        cores -= runner->rate;
        weight -= claim;
        if (runner->rate > 0 && !isnan(runner->left) &&
            (!next || runner->left / runner->rate < next->left / next->rate))
            next = runner;
    }
    return next;
}

void sharing_simulate(Competitor *all, size_t count, double cores, double refill)
{
    if (!count)
        return;
    g_autofree Runner *runners = g_new(Runner, count);
    for (size_t i = 0; i < count; i++) {
        runners[i] = (Runner){&all[i], all[i].cpu_time, 1, 0};
        all[i].seconds = NAN;
    }
    qsort(runners, count, sizeof *runners, by_demand_for_weight);
    double now = 0;
    for (Runner *next; (next = share(runners, count, cores));) {
        double seconds = fmax(0, next->left / next->rate);
        for (size_t i = 0; i < count; i++)
            runners[i].left -= runners[i].rate * seconds;
        next->competitor->seconds = now += seconds;
        next->left = NAN;
        next->part = refill;
    }
}

double sharing_free_core(const Competitor *all, size_t count, double cores)
{
    double soonest = NAN;
    for (size_t i = 0; i <= count; i++) {
        double moment = i < count ? all[i].seconds : 0, demand = 0;
        for (size_t j = 0; j < count; j++)
            demand += all[j].seconds <= moment ? 0 : all[j].demand;
        if (demand <= cores - 1 + SLACK)
            soonest = fmin(soonest, moment);
    }
    return soonest;
}
