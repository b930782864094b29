#pragma once

/* P(sum of independent tasks' use > capacity) as Verin (MIPT, 2017) estimates it: from draws that
 * favour high use by (1 + use / quota)^2, weighted back.
 *
 * Drawing every task 10,000 times at every step would take hours on a real trace. So use is rounded
 * to a grid, each point gets its share of the draws by systematic sampling, and only the draws away
 * from a task's likeliest point are touched. Each draw is distributed as in the thesis. */

#include <glib.h>

#include "base/mixture.h"

/* The number of importance samples in Verin's thesis. */
#define SAMPLER_DRAWS 10000

typedef struct {
    double cell;
    double common_use; /* this and the next are the part that all draws share */
    double common_log_weight;
    struct {
        float use;
        float log_weight;
    } draws[SAMPLER_DRAWS];
} Sampler;

void sampler_init(Sampler *sampler, double capacity);
void sampler_add(Sampler *sampler, const Mixture *task, GRand *random);
/* The least cores that the sum is estimated to exceed with at most this probability; INFINITY if
 * that is above capacity. */
double sampler_point(const Sampler *sampler, double probability);
