#include "check.h"

#include "core/published/globa.h"
#include "core/sched/placer.h"
#include "core/sched/scheduler.h"

#define LINE(idle, full)                                                                           \
    {                                                                                              \
        .points = (PowerPoint[]){{0, idle}, {1, full}}, .count = 2                                 \
    }

static const Limits limits = {.risk = 0.01};
static RiskController controller;

static Scheduler *open_cluster(const Placer *placer, const Node *nodes, size_t count,
                               PlacementRules rules)
{
    Scheduler *scheduler =
        scheduler_new(&(SchedulerParams){NULL, &controller, placer, rules, .step = 1});
    for (size_t i = 0; i < count; i++)
        scheduler_add_node(scheduler, node_new(nodes[i].cores, &nodes[i], NULL, 0));
    return scheduler;
}

static NodeState *node_at(const Scheduler *scheduler, size_t place)
{
    return scheduler_cluster(scheduler)->nodes->pdata[place];
}

/* -1 for none. */
static int choice(Scheduler *scheduler, Task *task)
{
    const NodeState *node = scheduler_decide(scheduler, 0, (Tasks){&task, 1}).node;
    return node ? (int)node->index : -1;
}

static int first_choice(const Placer *placer, const Node *nodes, size_t count, double weight,
                        Task task)
{
    g_autoptr(Scheduler) scheduler =
        open_cluster(placer, nodes, count, (PlacementRules){weight, false});
    return choice(scheduler, &task);
}

static void one_setting_moves_between_time_and_energy(void)
{
    const Node nodes[] = {{.cores = 8, .memory = 10, .speed = 2, .curve = LINE(300, 900)},
                          {.cores = 8, .memory = 5, .speed = 1, .curve = LINE(20, 60)}};
    Task task = task_new(1, 0, 4, &limits);
    g_assert_cmpint(first_choice(&placer_brim, nodes, 2, 0, task), ==, 0);
    g_assert_cmpint(first_choice(&placer_brim, nodes, 2, 1, task), ==, 1);
    task.needs[RESOURCE_MEMORY] = 6;
    g_assert_cmpint(first_choice(&placer_brim, nodes, 2, 1, task), ==, 0);
}

static void rank_sums_two_rankings_and_keeps_deadlines(void)
{
    const Node nodes[] = {{.cores = 8, .speed = 1, .curve = LINE(0, 100)},
                          {.cores = 8, .speed = 3, .curve = LINE(0, 200)},
                          {.cores = 8, .speed = 2, .curve = LINE(0, 300)},
                          {.cores = 8, .speed = 4, .curve = LINE(0, 400)}};
    Task task = task_new(1, 0, 4, &limits);
    task.seconds = 100;
    g_assert_cmpint(first_choice(&placer_rank, nodes, 4, 0, task), ==, 1);
    task.deadline = 30;
    g_assert_cmpint(first_choice(&placer_rank, nodes, 4, 0, task), ==, 3);
    task.deadline = 1;
    g_assert_cmpint(first_choice(&placer_rank, nodes, 4, 0, task), ==, 3);
}

static void a_node_with_no_curve_is_not_cheap(void)
{
    const Node nodes[] = {{.cores = 8, .speed = 1},
                          {.cores = 8, .speed = 1, .curve = LINE(900, 5000)}};
    g_assert_cmpint(first_choice(&placer_brim, nodes, 2, 0.5, task_new(1, 0, 4, &limits)), ==, 1);
    g_assert_cmpint(first_choice(&placer_rank, nodes, 2, 0.5, task_new(1, 0, 4, &limits)), ==, 1);
}

static void an_empty_node_is_woken_last(void)
{
    const Node nodes[] = {{.cores = 8, .speed = 1, .curve = LINE(100, 150)},
                          {.cores = 8, .speed = 1, .curve = LINE(100, 160)}};
    for (int stays_on = 0; stays_on <= 1; stays_on++) {
        g_autoptr(Scheduler) scheduler =
            open_cluster(&placer_brim, nodes, 2, (PlacementRules){0.5, stays_on});
        Task first = task_new(1, 0, 2, &limits), next = first;
        scheduler_start(scheduler, 0, &first, node_at(scheduler, 1));
        g_assert_cmpint(choice(scheduler, &next), ==, !stays_on);
    }
}

static void only_tasks_that_will_not_rise_are_overcommitted(void)
{
    const Node node = {.cores = 16, .memory = NAN, .speed = 1, .curve = LINE(100, 200)};
    for (int may_rise = 0; may_rise <= 1; may_rise++) {
        g_autoptr(Scheduler) scheduler =
            open_cluster(&placer_brim, &node, 1, (PlacementRules){0.5, false});
        Task idle = task_new(1, 0, 1, &limits), next = task_new(2, 0, 8, &limits);
        idle.usage.window.request = 16;
        idle.forecast.peak = may_rise ? 16 : 1;
        idle.forecast.correlation = 1;
        scheduler_start(scheduler, 0, &idle, node_at(scheduler, 0));
        g_assert_cmpint(choice(scheduler, &next), ==, may_rise ? -1 : 0);
    }
}

static void cheap_nodes_that_are_at_their_risk_do_not_hide_one_with_room(void)
{
    enum {
        NODES = 20
    };
    const PowerCurve cheap = LINE(10, 20), dear = LINE(100, 900);
    Node nodes[NODES];
    for (size_t i = 0; i < NODES; i++)
        nodes[i] = (Node){.cores = 8, .memory = NAN, .speed = 1, .curve = i ? cheap : dear};
    g_autoptr(Scheduler) scheduler =
        open_cluster(&placer_brim, nodes, NODES, (PlacementRules){1, false});
    g_autofree Task *running = g_new(Task, NODES);
    for (size_t i = 0; i < NODES; i++) {
        running[i] = task_new((int64_t)i, 0, 8, &limits);
        for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
            running[i].forecast.cores[horizon] =
                i ? (Mixture){.quota = 8, .p_full = 0.05, .mu = 0.2, .alpha = 100}
                  : mixture_constant(1);
        scheduler_start(scheduler, 0, &running[i], node_at(scheduler, i));
    }
    Task next = task_new(NODES, 1, 2, &limits);
    g_assert_cmpint(choice(scheduler, &next), ==, 0);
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
        g_autoptr(Scheduler) scheduler = open_cluster(
            placers[round % 3], nodes, 6, (PlacementRules){g_rand_double(random), false});
        Task tasks[30];
        for (Task *task = tasks; task < tasks + 30; task++) {
            *task = task_new(task - tasks, 0, g_rand_int_range(random, 1, 9), &limits);
            task->needs[RESOURCE_MEMORY] = g_rand_int_range(random, 0, 6);
            bool has_room = false;
            for (size_t place = 0; place < 6; place++)
                has_room |= node_fits_request(node_at(scheduler, place), task);
            int chosen = choice(scheduler, task);
            g_assert_true(has_room == (chosen >= 0));
            if (!has_room)
                continue;
            NodeState *node = node_at(scheduler, (size_t)chosen);
            scheduler_start(scheduler, 0, task, node);
            g_assert_cmpfloat(node->requested, <=, node->cores);
            g_assert_cmpfloat(node->pool.used[RESOURCE_MEMORY], <=, node->spec->memory);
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
    ADD_TEST(only_tasks_that_will_not_rise_are_overcommitted);
    ADD_TEST(cheap_nodes_that_are_at_their_risk_do_not_hide_one_with_room);
    ADD_TEST(no_placer_passes_a_node_or_leaves_room_unused);
    return g_test_run();
}
