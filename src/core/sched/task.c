#include "core/sched/task.h"

#include "base/hash.h"
#include "core/risk/bursts.h"

/* Tasks are alike if their mean use is in the same one of this many bands up to the request. On a
 * square root scale, ten tell an idle task from one that keeps one core of 16 busy. */
#define USE_LEVELS 10
/* Correlations of successive tasks: Cohen's conventions for a small and a medium one. Shuffled
 * tasks reach the first by chance. */
#define NO_RUNS 0.1
#define CLEAR_RUNS 0.3
/* Of a limit on processes. The rest is left for the user's other work, such as brim's commands. */
#define USABLE_PROCESSES 0.9

Task task_new(int64_t id, int64_t name, double request, const Limits *limits)
{
    Mixture cores = mixture_constant(request);
    return (Task){.id = id,
                  .limits = limits,
                  .stated_memory = NAN,
                  .time_limit = NAN,
                  .deadline = NAN,
                  .usage = {.window = {.name = name, .request = request}, .is_stated = true},
                  .forecast = {.cores = {cores, cores, cores, cores}},
                  .seconds = INFINITY,
                  .length = NAN,
                  .high_length = NAN,
                  .estimated_at = -INFINITY};
}

void task_clear(Task *task)
{
    g_clear_pointer(&task->usage.examples, g_free);
}

/* One forecast stands for all tasks of a cohort, so they are wrong together. Where it rests on like
 * runs, only the error of their mean is shared. */
static CohortDemand in_step(const Task *task, const Mixture *use)
{
    double runs = task->forecast.is_whole_life ? (double)task->forecast.like_jobs : 1;
    /* A normal variable passes this rise with less than the risk. */
    double rise = sqrt(-2 * log(task->limits->risk) * mixture_variance(use) / runs);
    double mean = mixture_mean(use);
    return (CohortDemand){mean, fmax(mean, fmin(mean + rise, use->quota))};
}

/* Where like tasks come in runs, each has company, and the furthest forecast gives way to the bound
 * on its whole life. */
static CohortDemand for_life(const Task *task)
{
    const Forecast *forecast = &task->forecast;
    double company = CLAMP((forecast->correlation - NO_RUNS) / (CLEAR_RUNS - NO_RUNS), 0, 1);
    CohortDemand far = in_step(task, &forecast->cores[FORECAST_HORIZONS - 1]);
    return (CohortDemand){far.alone + company * (forecast->peak - far.alone),
                          forecast->peak + (1 - company) * fmax(0, far.together - forecast->peak)};
}

void task_set_forecast(Task *task, const Forecast *forecast)
{
    const UsageWindow *window = &task->usage.window;
    const Mixture *next = &forecast->cores[0];
    double level =
        USE_LEVELS * sqrt(usage_window_mean(window) / fmax(window->request, DBL_EPSILON));
    uint64_t cohort =
        hash_number(hash_number((uint64_t)window->name, window->age), (uint64_t)level);
    task->forecast = *forecast;
    Demand *demand = &task->demand;
    *demand = (Demand){mixture_mean(next), mixture_variance(next), bursts_deviation(next),
                       .cohort = hash_key(cohort), .life = for_life(task)};
    demand->first_step =
        window->age ? (CohortDemand){demand->mean, demand->mean} : in_step(task, next);
    demand->highest = fmax(demand->life.alone, forecast->peak);
    demand->most = fmax(window->request, forecast->peak);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        demand->highest = fmax(demand->highest, mixture_mean(&forecast->cores[horizon]));
        demand->most = fmax(demand->most, forecast->cores[horizon].quota);
    }
}

Pool pool_new(void)
{
    Pool pool = {0};
    for (size_t resource = 0; resource < RESOURCES; resource++)
        pool.capacity[resource] = INFINITY;
    return pool;
}

void pool_count(Pool *pool, const Task *task, int sign)
{
    for (size_t resource = 0; resource < RESOURCES; resource++)
        pool->used[resource] += sign * task->needs[resource];
    pool->memory.mean += sign * task->memory.mean;
    pool->memory.variance += sign * task->memory.variance;
    pool->memory.top += sign * task->memory.top;
    pool->tasks += task->is_blocked ? 0 : sign;
}

double pool_room(const Pool *pool, const Limits *limits, size_t resource)
{
    double room = pool->capacity[resource];
    if (limits->most[resource] > 0)
        room = fmin(room, limits->most[resource] - pool->others[resource]);
    if (resource == RESOURCE_PROCESSES)
        return USABLE_PROCESSES * room;
    return resource == RESOURCE_MEMORY ? room - limits->leave_memory : room;
}

double task_memory_room(const Task *task)
{
    double room = INFINITY;
    for (size_t i = 0; i < TASK_POOLS; i++)
        if (task->pools[i])
            room = fmin(room, pool_room(task->pools[i], task->limits, RESOURCE_MEMORY));
    return fmax(room, 0);
}
