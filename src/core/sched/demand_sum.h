#pragma once

/* The summed CPU demand of some tasks, kept up to date as they come and go. Zeroed memory is empty.
 *
 * Like tasks that started together, such as those of an array, form a cohort, which is one risk:
 * they all start higher than expected, or all leave an idle prelude. */

#include "core/risk/sum_distribution.h"
#include "core/sched/task.h"

typedef struct {
    GPtrArray *tasks;
    int own;      /* of those, the ones that are not foreign */
    int busy;     /* of those, the ones that are not idle */
    double slots; /* see task_slots */
    /* Each sums the member of Demand that has its name. */
    double mean;
    double variance;
    double bursts;
    double most;
    double highest; /* of own tasks only */
    double foreign; /* the part of the mean that is theirs */
    double first_step;
    double life;
    GHashTable *cohorts;
    struct Convolution *convolutions[FORECAST_HORIZONS]; /* made when first needed */
} DemandSum;

/* A task that demands fewer cores is in nobody's way. It is the noise of sampling. */
#define IDLE_CORES 0.02

void demand_sum_clear(DemandSum *sum);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DemandSum, demand_sum_clear)

void demand_sum_add(DemandSum *sum, const Task *task);
void demand_sum_remove(DemandSum *sum, const Task *task);
/* Says that a task in it has a new forecast. */
void demand_sum_update(DemandSum *sum, const Task *task, const Demand *before);

typedef struct {
    double range;          /* the most cores that it will be asked about */
    double cores;          /* that the demand is compared with */
    double burst_headroom; /* as the RiskController has it */
} Threshold;

/* The probability that demand is above the threshold at a horizon. candidate, unless NULL, is
 * added to it. */
double demand_sum_above(DemandSum *sum, const Task *candidate, size_t horizon, Threshold threshold);
/* The cores needed with candidate added, if each cohort comes out high. */
double demand_sum_cohorts(const DemandSum *sum, const Task *candidate);
