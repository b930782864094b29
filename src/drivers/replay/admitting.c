#include "drivers/replay/admitting.h"

#include <math.h>

#define DAY 86400.0

double admitting_least_steps(const Trace *trace, double cores)
{
    double work = 0;
    for (size_t row = 0; row < trace->row_count; row++)
        work += trace->cpu[row];
    return work / cores;
}

/* Returns the demand. run counts the overloaded steps in a row. */
static double run_step(SimulatedHost *host, AdmitScore *score, double *run, RunCounter *counter,
                       size_t step)
{
    double demand = host_run_step(host);
    *run = host_is_overloaded(host, demand) ? *run + 1 : 0;
    if (*run > 0)
        run_counter_add(counter, 0, step);
    score->longest_overload = fmax(score->longest_overload, *run * host->trace->step);
    score->worst_excess = fmax(score->worst_excess, demand / host->cores - 1);
    return demand;
}

AdmitScore admitting_replay(const Trace *trace, const SeriesSet *series, const Policy *policy,
                            const PolicySetup *setup, size_t *starts)
{
    g_autofree PolicyState *state = g_malloc0(policy->state_bytes);
    *state = (PolicyState){policy, *setup};
    g_auto(SimulatedHost) host = host_new(trace, series, setup->cores);
    AdmitScore score = {0};
    g_autoptr(RunCounter) counter = run_counter_new(1, setup->risk);
    double run = 0;
    size_t started = 0, step = 0;
    for (Guest *next = guest_new(trace, trace->tasks); next; step++) {
        policy->open_step(state, host_residents(&host));
        while (next && policy->admits(state, &next->resident, !host.guests->len)) {
            g_ptr_array_add(host.guests, next);
            if (starts)
                starts[started] = step;
            next = ++started < trace->task_count ? guest_new(trace, &trace->tasks[started]) : NULL;
        }
        double load = run_step(&host, &score, &run, counter, step) / setup->cores;
        time_series_add(&score.demand, step, load * setup->cores);
        score.utilization += fmin(load, 1);
        score.mean_excess += fmax(load - 1, 0);
        policy->close_step(state, host_residents(&host));
        host_drop_ended(&host);
    }
    for (size_t after = 0; (double)after < DAY / trace->step && host.guests->len; after++) {
        run_step(&host, &score, &run, counter, step + after);
        host_drop_ended(&host);
    }
    if (policy->clear)
        policy->clear(state);
    score.steps = (double)step;
    score.utilization /= score.steps;
    score.mean_excess /= score.steps;
    score.overloads = run_counter_totals(counter, score.steps);
    score.overload = score.overloads.overloaded / score.steps;
    return score;
}
