#include "drivers/replay/admitting.h"

#include <math.h>

/* Overload counts for so many seconds after the last start, or the last starts would be free. */
#define DAY 86400.0

double admitting_least_steps(const Trace *trace, double cores)
{
    double work = 0;
    for (size_t row = 0; row < trace->row_count; row++)
        work += trace->cpu[row];
    return work / cores;
}

typedef struct {
    SimulatedHost host;
    AdmitScore score;
    RunCounter *counter;
    GArray *pauses;
    size_t *open_pauses; /* by task: one more than the place of its latest pause */
    double overloaded_in_a_row;
    double task_steps;
} Replay;

static void note_pauses(Replay *replay, size_t step)
{
    const GPtrArray *tasks = replay->host.tasks;
    replay->task_steps += tasks->len;
    for (guint i = 0; i < tasks->len; i++) {
        const Task *task = tasks->pdata[i];
        size_t place = (size_t)task->id - 1, *open = &replay->open_pauses[place];
        replay->score.paused += task->state == TASK_PAUSED;
        if (task->state != TASK_PAUSED || !replay->pauses)
            continue;
        if (!*open || g_array_index(replay->pauses, Pause, *open - 1).to != step)
            *open = g_array_append_vals(replay->pauses, &(Pause){place, step, step}, 1)->len;
        g_array_index(replay->pauses, Pause, *open - 1).to++;
    }
}

/* Returns the demand. */
static double run_step(Replay *replay, size_t step)
{
    SimulatedHost *host = &replay->host;
    AdmitScore *score = &replay->score;
    note_pauses(replay, step);
    double demand = host_run_step(host), *in_a_row = &replay->overloaded_in_a_row;
    *in_a_row = host_is_overloaded(host, demand) ? *in_a_row + 1 : 0;
    if (*in_a_row > 0)
        run_counter_add(replay->counter, 0, step);
    score->longest_overload = fmax(score->longest_overload, *in_a_row * host->trace->step);
    score->worst_excess = fmax(score->worst_excess, demand / host->cores - 1);
    return demand;
}

AdmitScore admitting_replay(const Trace *trace, const SeriesSet *series, const Policy *policy,
                            const PolicySetup *setup, size_t *starts, GArray *pauses)
{
    g_autofree PolicyState *state = g_malloc0(policy->state_bytes);
    *state = (PolicyState){policy, *setup, 0};
    g_autoptr(RunCounter) counter = run_counter_new(1, setup->risk);
    g_autofree size_t *open_pauses = g_new0(size_t, trace->task_count);
    Replay replay = {host_new(trace, series, setup->cores), .counter = counter, .pauses = pauses,
                     .open_pauses = open_pauses};
    SimulatedHost *host = &replay.host;
    AdmitScore *score = &replay.score;
    size_t started = 0, step = 0;
    for (SimulatedTask *next = simulated_task_new(trace, trace->tasks); next; step++) {
        policy->open_step(state, host_tasks(host));
        while (next && policy->admits(state, &next->seen, !host->tasks->len)) {
            g_ptr_array_add(host->tasks, next);
            if (starts)
                starts[started] = step;
            next = ++started < trace->task_count ? simulated_task_new(trace, &trace->tasks[started])
                                                 : NULL;
        }
        double load = run_step(&replay, step) / setup->cores;
        time_series_add(&score->demand, step, load * setup->cores);
        score->utilization += fmin(load, 1);
        score->mean_excess += fmax(load - 1, 0);
        policy->close_step(state, host_tasks(host));
        host_drop_ended(host);
    }
    /* With nothing left to start, only a policy that pauses has more to decide. */
    for (size_t after = 0; (double)after < DAY / trace->step && host->tasks->len; after++) {
        if (setup->pauses)
            policy->open_step(state, host_tasks(host));
        run_step(&replay, step + after);
        if (setup->pauses)
            policy->close_step(state, host_tasks(host));
        host_drop_ended(host);
    }
    if (policy->clear)
        policy->clear(state);
    host_clear(host);
    score->steps = (double)step;
    score->utilization /= score->steps;
    score->mean_excess /= score->steps;
    score->paused /= replay.task_steps;
    score->overloads = run_counter_totals(counter, score->steps);
    score->overload = score->overloads.overloaded / score->steps;
    return *score;
}
