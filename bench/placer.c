/* The time to place one task among many busy nodes, for each policy. */

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>

#include "core/sched/placer.h"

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

static Lodger draw_task(GRand *random, UsageWindow *track, size_t age)
{
    double use = g_rand_double(random);
    for (size_t step = 0; step < age; step++)
        usage_window_add(track, 4 * use, 4, NULL);
    track->request = 4;
    Lodger task = {4, 0, NAN, NAN, .track = track};
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        task.cores[horizon] = (Mixture){.quota = 4, .p_full = 0.02, .mu = use, .alpha = 20};
    return task;
}

static void measure(const Placer *placer, const GArray *nodes, double filled)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(Fleet) fleet =
        fleet_new((const Node *)nodes->data, NODES, (PlacementRules){0.01, 300, 0.5, false});
    g_autoptr(GPtrArray) tracks = g_ptr_array_new_with_free_func(g_free);
    for (size_t node = 0; node < NODES; node++) {
        while (fleet->berths[node].requested < filled * fleet->berths[node].node->cores) {
            g_ptr_array_add(tracks, g_new0(UsageWindow, 1));
            Lodger task = draw_task(random, tracks->pdata[tracks->len - 1], 60);
            fleet_lodge(fleet, node, &task);
        }
    }
    double milliseconds[PLACEMENTS], placed = 0;
    for (size_t i = 0; i < PLACEMENTS; i++) {
        g_ptr_array_add(tracks, g_new0(UsageWindow, 1));
        Lodger task = draw_task(random, tracks->pdata[tracks->len - 1], 0);
        gint64 began = g_get_monotonic_time();
        placed += placer_place(placer, fleet, &task, 0) != NO_NODE;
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
