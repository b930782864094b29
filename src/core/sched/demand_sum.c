#include "core/sched/demand_sum.h"

/* A task cannot be taken out of a convolution, so one that ends stays in it, less its mean. That
 * errs on the safe side. It is made anew once more than one task in so many has ended, which
 * spreads the cost to that many convolutions for each end. */
#define REBUILD_PERIOD 8
/* Up to so many tasks, a sum that overloads only near its top is worth a grid of its own. */
#define FEW_TASKS 32

typedef struct Convolution {
    double range;
    guint summed; /* the first so many tasks are in it */
    guint ended;
    double ended_mean;
    SumDistribution distribution;
} Convolution;

/* The sums hold what its tasks add by rising together only while it has more than one. */
typedef struct {
    int64_t key;
    int tasks;
    double first_step;
    double life;
} Cohort;

static void count_cohort(DemandSum *sum, const Cohort *cohort, int sign)
{
    sum->first_step += cohort->tasks > 1 ? sign * cohort->first_step : 0;
    sum->life += cohort->tasks > 1 ? sign * cohort->life : 0;
}

static void count(DemandSum *sum, const Task *task, const Demand *demand, int sign)
{
    sum->own += task->is_foreign ? 0 : sign;
    sum->busy += task->is_foreign || demand->mean < IDLE_CORES ? 0 : sign;
    sum->slots += sign * task_slots(task);
    sum->mean += sign * demand->mean;
    sum->variance += sign * demand->variance;
    sum->bursts += sign * demand->bursts;
    sum->most += sign * demand->most;
    sum->highest += task->is_foreign ? 0 : sign * demand->highest;
    sum->foreign += task->is_foreign ? sign * demand->mean : 0;
    sum->first_step += sign * demand->first_step.alone;
    sum->life += sign * demand->life.alone;

    Cohort *cohort = g_hash_table_lookup(sum->cohorts, &demand->cohort);
    if (!cohort) {
        cohort = g_memdup2(&(Cohort){.key = demand->cohort}, sizeof *cohort);
        g_hash_table_add(sum->cohorts, cohort);
    }
    count_cohort(sum, cohort, -1);
    cohort->tasks += sign;
    cohort->first_step += sign * (demand->first_step.together - demand->first_step.alone);
    cohort->life += sign * (demand->life.together - demand->life.alone);
    count_cohort(sum, cohort, 1);
    if (!cohort->tasks)
        g_hash_table_remove(sum->cohorts, cohort);
}

void demand_sum_clear(DemandSum *sum)
{
    g_clear_pointer(&sum->tasks, g_ptr_array_unref);
    g_clear_pointer(&sum->cohorts, g_hash_table_unref);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        g_free(sum->convolutions[horizon]);
    *sum = (DemandSum){0};
}

void demand_sum_add(DemandSum *sum, const Task *task)
{
    if (!sum->tasks) {
        sum->tasks = g_ptr_array_new();
        sum->cohorts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    }
    g_ptr_array_add(sum->tasks, (void *)task);
    count(sum, task, &task->demand, 1);
}

void demand_sum_remove(DemandSum *sum, const Task *task)
{
    guint place = 0;
    g_ptr_array_find(sum->tasks, task, &place);
    g_ptr_array_remove_index(sum->tasks, place);
    count(sum, task, &task->demand, -1);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        Convolution *convolution = sum->convolutions[horizon];
        if (!convolution || place >= convolution->summed)
            continue;
        convolution->summed--;
        convolution->ended++;
        convolution->ended_mean += mixture_mean(&task->forecast.cores[horizon]);
    }
    /* This also drops what rounding has left in the sums. */
    if (!sum->tasks->len)
        demand_sum_clear(sum);
}

void demand_sum_update(DemandSum *sum, const Task *task, const Demand *before)
{
    count(sum, task, before, -1);
    count(sum, task, &task->demand, 1);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        g_clear_pointer(&sum->convolutions[horizon], g_free);
}

static guint count_of(const DemandSum *sum)
{
    return sum->tasks ? sum->tasks->len : 0;
}

static const Mixture *use_of(const DemandSum *sum, guint place, size_t horizon)
{
    return &((const Task *)sum->tasks->pdata[place])->forecast.cores[horizon];
}

static const Convolution *convolve(DemandSum *sum, size_t horizon, double range)
{
    if (!sum->convolutions[horizon])
        sum->convolutions[horizon] = g_new0(Convolution, 1);
    Convolution *made = sum->convolutions[horizon];
    if (range > made->range || range <= made->range / 2 ||
        made->ended * REBUILD_PERIOD > made->summed) {
        *made = (Convolution){.range = range};
        sum_init(&made->distribution, range);
    }
    for (; made->summed < count_of(sum); made->summed++)
        sum_add(&made->distribution, use_of(sum, made->summed, horizon));
    return made;
}

static bool fill_near_top(const DemandSum *sum, const Task *candidate, size_t horizon, double cores,
                          SumDistribution *distribution)
{
    Mixture all[FEW_TASKS];
    guint count = count_of(sum);
    if (!candidate || count >= FEW_TASKS)
        return false;
    for (guint i = 0; i < count; i++)
        all[i] = *use_of(sum, i, horizon);
    all[count++] = candidate->forecast.cores[horizon];
    if (!sum_is_near_top(all, count, cores))
        return false;
    sum_fill(distribution, all, count, cores);
    return true;
}

double demand_sum_above(DemandSum *sum, const Task *candidate, size_t horizon, Threshold threshold)
{
    double bursts = sum->bursts + (candidate ? candidate->demand.bursts : 0);
    double shared_burst = threshold.burst_headroom * bursts, cores = threshold.cores;
    SumDistribution distribution;
    if (shared_burst > DBL_EPSILON ||
        !fill_near_top(sum, candidate, horizon, cores, &distribution)) {
        const Convolution *made = convolve(sum, horizon, threshold.range);
        distribution = made->distribution;
        cores += made->ended_mean;
        if (candidate)
            sum_add(&distribution, &candidate->forecast.cores[horizon]);
    }
    /* No burst takes the tasks past the most that they can use. */
    double above = sum_above(&distribution, cores);
    return above > 0 && shared_burst > 0 ? sum_above(&distribution, cores - shared_burst) : above;
}

/* The candidate counts as high even alone, since its company may be yet to start. */
double demand_sum_cohorts(const DemandSum *sum, const Task *candidate)
{
    const Demand *demand = &candidate->demand;
    const Cohort *cohort = sum->cohorts ? g_hash_table_lookup(sum->cohorts, &demand->cohort) : NULL;
    const Cohort *lone = cohort && cohort->tasks == 1 ? cohort : &(const Cohort){0};
    return fmax(sum->first_step + lone->first_step + demand->first_step.together,
                sum->life + lone->life + demand->life.together);
}
