/* The time to place one task among many busy nodes, for each policy. */

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>

#include "core/published/globa.h"
#include "core/sched/scheduler.h"

#define NODES 10000
#define POINTS 11
#define PLACEMENTS 2000

static Node draw_node(GRand *random)
{
    Node node = {.cores = 32 * g_rand_int_range(random, 1, 5),
                 .memory = NAN,
                 .speed = g_rand_double_range(random, 0.5, 1.3),
                 .curve = {.points = g_new(PowerPoint, POINTS), .count = POINTS}};
    double idle = g_rand_double_range(random, 50, 200),
           rise = node.cores * g_rand_double_range(random, 2, 8);
    for (size_t i = 0; i < POINTS; i++)
        node.curve.points[i] = (PowerPoint){(double)i / 10, idle + rise * pow((double)i / 10, 0.8)};
    return node;
}

static Task *draw_task(GRand *random, const Placer *placer, GPtrArray *tasks, size_t age)
{
    static const Limits limits = {.risk = 0.01};
    Task *task = g_new(Task, 1);
    g_ptr_array_add(tasks, task);
    *task = task_new(tasks->len, tasks->len, 4, &limits);
    double use = g_rand_double(random);
    for (size_t step = 0; step < age; step++)
        usage_window_add(&task->usage.window, 4 * use, 4, NULL);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS && placer->forecasts; horizon++)
        task->forecast.cores[horizon] =
            (Mixture){.quota = 4, .p_full = 0.02, .mu = use, .alpha = 20};
    return task;
}

static void measure(const Placer *placer, const GArray *nodes, double filled)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(g_free);
    RiskController controller = {0};
    g_autoptr(Scheduler) scheduler =
        scheduler_new(&(SchedulerParams){NULL, &controller, placer, {0.5, false}, .step = 1});
    for (size_t i = 0; i < NODES; i++) {
        const Node *spec = &g_array_index(nodes, Node, i);
        NodeState *node = scheduler_add_node(scheduler, node_new(spec->cores, spec, NULL, 0));
        while (node->requested < filled * node->cores)
            scheduler_start(scheduler, 0, draw_task(random, placer, tasks, 60), node);
    }
    double milliseconds[PLACEMENTS], placed = 0;
    for (size_t i = 0; i < PLACEMENTS; i++) {
        Task *task = draw_task(random, placer, tasks, 0);
        gint64 began = g_get_monotonic_time();
        NodeState *node = scheduler_decide(scheduler, 0, (Tasks){&task, 1}).node;
        if (node)
            scheduler_start(scheduler, 0, task, node);
        placed += node != NULL;
        milliseconds[i] = (double)(g_get_monotonic_time() - began) / 1e3;
    }
    printf("| %s | %.0f%% | %.0f%% | %.3f | %.3f |\n", placer->name, 100 * filled,
           100 * placed / PLACEMENTS, gsl_stats_mean(milliseconds, 1, PLACEMENTS),
           gsl_stats_select(milliseconds, 1, PLACEMENTS, PLACEMENTS * 99 / 100));
}

int main(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) nodes = nodes_new();
    for (size_t i = 0; i < NODES; i++) {
        Node node = draw_node(random);
        g_array_append_val(nodes, node);
    }
    puts("| Policy | Cores requested | Tasks placed | Mean, ms | 99th percentile, ms "
         "|\n|---|---|---|---|---|");
    for (const Placer *const *placer = placers; *placer; placer++) {
        measure(*placer, nodes, 0.5);
        measure(*placer, nodes, 1);
    }
    return 0;
}
