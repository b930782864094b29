#include "drivers/replay/host.h"

#include <math.h>

#include "base/order.h"
#include "core/sched/node.h"

SimulatedTask *simulated_task_new(const Trace *trace, const TraceTask *task)
{
    SimulatedTask *simulated = g_new0(SimulatedTask, 1);
    simulated->seen.task =
        task_new(task - trace->tasks + 1, task->name, trace->request[task->first], NULL);
    simulated->traced = task;
    return simulated;
}

void simulated_task_destroy(void *data)
{
    SimulatedTask *simulated = data;
    if (!simulated)
        return;
    task_clear(&simulated->seen.task);
    g_free(simulated->seen.history);
    g_free(simulated);
}

SimulatedHost host_new(const Trace *trace, const SeriesSet *series, double cores)
{
    return (SimulatedHost){trace, series, cores, 1,
                           g_ptr_array_new_with_free_func(simulated_task_destroy)};
}

void host_clear(SimulatedHost *host)
{
    g_clear_pointer(&host->tasks, g_ptr_array_unref);
}

PolicyTasks host_tasks(const SimulatedHost *host)
{
    return (PolicyTasks){(PolicyTask *const *)host->tasks->pdata, host->tasks->len};
}

static size_t row_of(const SimulatedTask *simulated)
{
    return simulated->traced->first + (size_t)simulated->progress;
}

static int by_share_of_request(const void *a, const void *b)
{
    const PolicyTask *first = *(PolicyTask *const *)a, *second = *(PolicyTask *const *)b;
    double one = first->served / task_request(&first->task),
           other = second->served / task_request(&second->task);
    return compare_numbers(one, other);
}

/* Cuts what each is served, which starts as its demand. */
static void share_cores(const SimulatedHost *host)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_ptr_array_extend(order, host->tasks, NULL, NULL);
    double left = host->cores, weights = 0;
    for (guint i = 0; i < order->len; i++)
        weights += task_request(order->pdata[i]);
    g_ptr_array_sort(order, by_share_of_request);
    for (guint i = 0; i < order->len; i++) {
        PolicyTask *seen = order->pdata[i];
        seen->served =
            fmin(seen->served, left * task_request(&seen->task) / fmax(weights, NODE_ROUNDING));
        left -= seen->served;
        weights -= task_request(&seen->task);
    }
}

bool host_is_overloaded(const SimulatedHost *host, double demand)
{
    return is_overload(demand, host->cores, 0, true, NAN);
}

double host_run_step(SimulatedHost *host)
{
    double demand = 0;
    for (guint i = 0; i < host->tasks->len; i++) {
        SimulatedTask *simulated = host->tasks->pdata[i];
        demand += simulated->seen.served =
            simulated->seen.task.state == TASK_PAUSED ? 0 : host->trace->cpu[row_of(simulated)];
    }
    if (host_is_overloaded(host, demand))
        share_cores(host);
    for (guint i = 0; i < host->tasks->len; i++) {
        SimulatedTask *simulated = host->tasks->pdata[i];
        if (simulated->seen.task.state == TASK_PAUSED)
            continue;
        double wanted = host->trace->cpu[row_of(simulated)];
        playback_values(host->series, row_of(simulated), simulated->seen.series);
        simulated->progress +=
            host->speed * (wanted > 0 ? fmax(0, simulated->seen.served) / wanted : 1);
        simulated->seen.has_ended =
            simulated->progress >= (double)simulated->traced->rows - NODE_ROUNDING;
    }
    return demand;
}

void host_drop_ended(SimulatedHost *host)
{
    GPtrArray *tasks = host->tasks;
    guint kept = 0;
    for (guint i = 0; i < tasks->len; i++) {
        SimulatedTask *simulated = tasks->pdata[i];
        if (simulated->seen.has_ended)
            continue;
        tasks->pdata[i] = tasks->pdata[kept];
        tasks->pdata[kept++] = simulated;
    }
    g_ptr_array_set_size(tasks, (int)kept);
}
