#include "check.h"

#include "core/sched/placer.h"

#define LINE(idle, full)                                                                           \
    {                                                                                              \
        .points = (PowerPoint[]){{0, idle}, {1, full}}, .count = 2                                 \
    }
#define RULES(weight) ((PlacementRules){0.01, 300, weight, false})

static Lodger task_of(double request, double use, UsageWindow *track, size_t age)
{
    *track = (UsageWindow){.request = request};
    while (track->age < age)
        usage_window_add(track, use, request, NULL);
    Lodger task = {request, 0, NAN, NAN, .track = track};
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        task.cores[horizon] = mixture_constant(use);
    return task;
}

static size_t first_choice(const Placer *placer, const Node *nodes, size_t count, double weight,
                           Lodger task)
{
    g_autoptr(Fleet) fleet = fleet_new(nodes, count, RULES(weight));
    return placer_place(placer, fleet, &task, 0);
}

static void one_setting_moves_between_time_and_energy(void)
{
    const Node nodes[] = {{.cores = 8, .memory = 10, .speed = 2, .curve = LINE(300, 900)},
                          {.cores = 8, .memory = 5, .speed = 1, .curve = LINE(20, 60)}};
    UsageWindow track;
    Lodger task = task_of(4, 4, &track, 0);
    g_assert_cmpuint(first_choice(&placer_brim, nodes, 2, 0, task), ==, 0);
    g_assert_cmpuint(first_choice(&placer_brim, nodes, 2, 1, task), ==, 1);
    task.memory = 6;
    g_assert_cmpuint(first_choice(&placer_brim, nodes, 2, 1, task), ==, 0);
}

static void rank_sums_two_rankings_and_keeps_deadlines(void)
{
    const Node nodes[] = {{.cores = 8, .speed = 1, .curve = LINE(0, 100)},
                          {.cores = 8, .speed = 3, .curve = LINE(0, 200)},
                          {.cores = 8, .speed = 2, .curve = LINE(0, 300)},
                          {.cores = 8, .speed = 4, .curve = LINE(0, 400)}};
    Lodger task = {4, 0, 100, NAN, .track = NULL};
    g_assert_cmpuint(first_choice(&placer_rank, nodes, 4, 0, task), ==, 1);
    task.deadline = 30;
    g_assert_cmpuint(first_choice(&placer_rank, nodes, 4, 0, task), ==, 3);
    task.deadline = 1;
    g_assert_cmpuint(first_choice(&placer_rank, nodes, 4, 0, task), ==, 3);
}

static void a_node_with_no_curve_is_not_cheap(void)
{
    const Node nodes[] = {{.cores = 8, .speed = 1},
                          {.cores = 8, .speed = 1, .curve = LINE(900, 5000)}};
    UsageWindow track;
    g_assert_cmpuint(first_choice(&placer_brim, nodes, 2, 0.5, task_of(4, 4, &track, 0)), ==, 1);
    g_assert_cmpuint(first_choice(&placer_rank, nodes, 2, 0.5, task_of(4, 4, &track, 0)), ==, 1);
}

static void an_empty_node_is_woken_last(void)
{
    const Node nodes[] = {{.cores = 8, .speed = 1, .curve = LINE(100, 150)},
                          {.cores = 8, .speed = 1, .curve = LINE(100, 160)}};
    UsageWindow track;
    Lodger task = task_of(2, 2, &track, 0);
    g_autoptr(Fleet) fleet = fleet_new(nodes, 2, RULES(0.5));
    fleet_lodge(fleet, 1, &task);
    g_assert_cmpuint(placer_brim.choose(fleet, &task, 0), ==, 1);
    fleet->rules.stays_on = true;
    g_assert_cmpuint(placer_brim.choose(fleet, &task, 0), ==, 0);
}

/* A slow node stretches a prelude, so it also stretches the warm-up. */
static void only_tasks_that_have_warmed_up_are_overcommitted(void)
{
    const struct {
        double speed;
        size_t age;
        size_t node;
    } cases[] = {{1, 20, NO_NODE}, {1, 50, 0}, {0.5, 50, NO_NODE}, {0.5, 100, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Node node = {.cores = 16, .speed = cases[i].speed, .curve = LINE(100, 200)};
        UsageWindow tracks[2];
        Lodger idle = task_of(16, 1, &tracks[0], cases[i].age), next = task_of(8, 8, &tracks[1], 0);
        g_autoptr(Fleet) fleet = fleet_new(&node, 1, RULES(0.5));
        fleet_lodge(fleet, 0, &idle);
        g_assert_cmpuint(placer_brim.choose(fleet, &next, 0), ==, cases[i].node);
    }
}

static void no_placer_passes_a_node_or_leaves_room_unused(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    PowerCurve curve = LINE(50, 200);
    for (int round = 0; round < 90; round++) {
        Node nodes[6];
        for (size_t i = 0; i < 6; i++)
            nodes[i] = (Node){.cores = g_rand_int_range(random, 1, 17),
                              .memory = g_rand_int_range(random, 1, 17),
                              .speed = g_rand_int_range(random, 1, 4),
                              .curve = i % 3 ? curve : (PowerCurve){0}};
        g_autoptr(Fleet) fleet = fleet_new(nodes, 6, RULES(g_rand_double(random)));
        UsageWindow tracks[30];
        for (size_t i = 0; i < 30; i++) {
            double request = g_rand_int_range(random, 1, 9);
            Lodger task = task_of(request, request, &tracks[i], 0);
            task.memory = g_rand_int_range(random, 0, 6);
            bool has_room = false;
            for (size_t node = 0; node < 6; node++)
                has_room |= berth_fits(&fleet->berths[node], &task);
            size_t node = placer_place(placers[round % 3], fleet, &task, i);
            g_assert_true(has_room == (node != NO_NODE));
            g_assert_true(!has_room || (fleet->berths[node].requested <= nodes[node].cores &&
                                        fleet->berths[node].memory <= nodes[node].memory));
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(one_setting_moves_between_time_and_energy);
    ADD_TEST(rank_sums_two_rankings_and_keeps_deadlines);
    ADD_TEST(a_node_with_no_curve_is_not_cheap);
    ADD_TEST(an_empty_node_is_woken_last);
    ADD_TEST(only_tasks_that_have_warmed_up_are_overcommitted);
    ADD_TEST(no_placer_passes_a_node_or_leaves_room_unused);
    return g_test_run();
}
