#include "core/sched/plan.h"
#include "sched/driver.h"

#define JOBS 60

static Driver *two_cores(void)
{
    return driver_new(2, 0.05, (SchedulerParams){.sees_demand = true, .backfills = true});
}

static size_t fill(Driver *driver, double cores, Hold expected)
{
    return driver_fill(driver, driver_steady(driver, cores, 1), false, expected);
}

static void jobs_fill_what_others_leave(void)
{
    g_autoptr(Driver) driver = two_cores();
    g_assert_cmpint(fill(driver, 1, HOLD_CPU), ==, 2);
    g_assert_cmpint(fill(driver, 0.25, HOLD_CPU), ==, 8);
    g_assert_cmpint(fill(driver, 16, HOLD_CPU), ==, 1);
    driver->node->others = 1;
    g_assert_cmpint(fill(driver, 0.25, HOLD_CPU), ==, 4);
    driver->limits.leave_cpus = 1;
    g_assert_cmpint(fill(driver, 0.25, HOLD_CPU), ==, 4);
    driver->node->others = 5;
    g_assert_cmpint(fill(driver, 1, HOLD_CPU), ==, 1);
}

static void a_higher_risk_admits_more(void)
{
    g_autoptr(Driver) driver = two_cores();
    /* Credit leaves no cores free for shared bursts. */
    driver->controller.debt = -30;
    Task *bursty =
        driver_task(driver, (Mixture){.quota = 1, .p_zero = 0.9, .p_full = 0.1, .alpha = 1});
    /* P(3 or more of n are on) passes 1% at 6, and 10% at 12. */
    g_assert_cmpint(driver_fill(driver, bursty, false, HOLD_CPU), ==, 5);
    driver->limits.risk = 0.1;
    g_assert_cmpint(driver_fill(driver, bursty, false, HOLD_CPU), ==, 11);
}

static void other_limits_bind_too(void)
{
    g_autoptr(Driver) driver = two_cores();
    Owner owner = {0};
    Task *task = driver_steady(driver, 0.01, 1);
    task->owner = &owner;
    driver->limits.max_tasks = 5;
    g_assert_cmpint(driver_fill(driver, task, false, HOLD_CEILING), ==, 5);
    driver->machine.capacity[RESOURCE_MEMORY] = 100;
    task->needs[RESOURCE_MEMORY] = 30;
    g_assert_cmpint(driver_fill(driver, task, false, HOLD_RESOURCE), ==, 3);
    driver->limits.most[1] = 5;
    task->needs[1] = 2;
    g_assert_cmpint(driver_fill(driver, task, false, HOLD_RESOURCE), ==, 2);
    driver->node->memory_pressure = 0.5;
    g_assert_cmpint(driver_fill(driver, task, false, HOLD_MEMORY_PRESSURE), ==, 1);

    g_autoptr(Driver) shared = driver_new(64, 0.05, (SchedulerParams){.sees_demand = true});
    shared->node->others = shared->node->rivals = 1;
    g_assert_cmpint(fill(shared, 2, HOLD_RIVAL), ==, 16);
}

static void queueing_for_cores_frees_a_little_but_never_a_whole_core(void)
{
    g_autoptr(Driver) driver = two_cores();
    Task *slowed = driver_start(driver, driver_steady(driver, 0.25, 1));
    for (int step = 0; step < 10; step++) {
        scheduler_observe_task(driver->scheduler, slowed, (TaskSample){1.3, 1, 0.25, NULL});
        scheduler_observe(driver->scheduler, driver->node, 1.3, 0.25, NULL);
    }
    scheduler_end(driver->scheduler, slowed);
    g_assert_cmpint(fill(driver, 0.25, HOLD_CONTENTION), ==, 7);
    g_assert_cmpint(fill(driver, 1, HOLD_CPU), ==, 2);
}

static void background_jobs_count_only_for_each_other(void)
{
    g_autoptr(Driver) driver = two_cores();
    Task *back = driver_steady(driver, 2, 1), *front = driver_steady(driver, 2, 1);
    back->is_background = true;
    driver_start(driver, back);
    g_assert_cmpint(driver_check(driver, front), ==, HOLD_NONE);
    scheduler_end(driver->scheduler, back);
    driver_start(driver, front);
    g_assert_cmpint(driver_check(driver, back), ==, HOLD_CPU);
}

static void nodes_with_cpus_in_common_count_each_others_tasks(void)
{
    g_autoptr(Driver) driver = two_cores();
    Task *first = driver_start(driver, driver_steady(driver, 1, 1)),
         *next = driver_steady(driver, 1, 1);
    cpu_set_t apart = {0};
    CPU_SET(1, &apart);
    next->node = scheduler_add_node(driver->scheduler, node_new(1, NULL, &apart, 0));
    g_assert_cmpint(driver_check(driver, next), ==, HOLD_NONE);
    next->node = scheduler_add_node(driver->scheduler, node_new(1, NULL, &driver->cpus, 0));
    g_assert_cmpint(driver_check(driver, next), ==, HOLD_CPU);
    scheduler_suspend(driver->scheduler, first, true);
    g_assert_cmpint(driver_check(driver, next), ==, HOLD_NONE);
}

static Action decide_at(Driver *driver, double now, Task *waiting)
{
    return scheduler_decide(driver->scheduler, now, (Tasks){&waiting, waiting != NULL});
}

static void the_youngest_pauses_and_resumes_before_anything_more_starts(void)
{
    g_autoptr(Driver) driver =
        driver_new(2.5, 0, (SchedulerParams){.pauses = true, .sees_demand = true});
    Task *tasks[3], *small = driver_steady(driver, 0.25, 1);
    for (size_t i = 0; i < 3; i++)
        tasks[i] = driver_start(driver, driver_steady(driver, 1, 1));
    scheduler_observe(driver->scheduler, driver->node, 1, 3, NULL);
    Action action = decide_at(driver, 1, small);
    g_assert_true(action.kind == ACTION_PAUSE && action.task == tasks[2]);
    /* It would fit beside the two that run. */
    g_assert_cmpint(decide_at(driver, 1, small).kind, ==, ACTION_NONE);
    scheduler_observe(driver->scheduler, driver->node, 1, 2, NULL);
    scheduler_end(driver->scheduler, tasks[0]);
    action = decide_at(driver, 2, small);
    g_assert_true(action.kind == ACTION_RESUME && action.task == tasks[2]);
    g_assert_cmpint(decide_at(driver, 2, small).kind, ==, ACTION_START);

    /* However busy others keep the node, one task goes on. */
    driver->node->others = 9;
    scheduler_observe(driver->scheduler, driver->node, 1, 11, NULL);
    g_assert_true(decide_at(driver, 3, NULL).task == tasks[2]);
    g_assert_cmpint(decide_at(driver, 3, NULL).kind, ==, ACTION_NONE);
}

static void requests_that_fill_a_node_exactly_are_no_overload_beside_a_paused_task(void)
{
    g_autoptr(Driver) driver = driver_new(2, 0, (SchedulerParams){.pauses = true});
    for (size_t i = 0; i < 3; i++)
        driver_start(driver, driver_steady(driver, 1, 1));
    StepResult step;
    scheduler_observe(driver->scheduler, driver->node, 1, 2, &step);
    g_assert_true(step.is_overloaded);
    g_assert_cmpint(decide_at(driver, 1, NULL).kind, ==, ACTION_PAUSE);
    scheduler_observe(driver->scheduler, driver->node, 1, 2, &step);
    g_assert_false(step.is_overloaded);
}

static void a_job_passes_only_if_it_ends_first_or_fits_beside(void)
{
    g_autoptr(Driver) driver = two_cores();
    driver_start(driver, driver_steady(driver, 1, 10));
    const double jobs[][2] = {{2, 5}, {1, 9}, {1, 11}, {0.05, INFINITY}};
    const Hold holds[] = {HOLD_CPU, HOLD_NONE, HOLD_RESERVATION, HOLD_NONE};
    Task *waiting[4];
    for (size_t i = 0; i < 4; i++)
        waiting[i] = driver_steady(driver, jobs[i][0], jobs[i][1]);
    scheduler_judge(driver->scheduler, 0, (Tasks){waiting, 4});
    for (size_t i = 0; i < 4; i++)
        g_assert_cmpint(waiting[i]->verdict.hold, ==, holds[i]);
    g_assert_cmpfloat(waiting[2]->verdict.limit, ==, 10);
}

/* The seconds until the reservation of first, which a task of 1,000 s must not pass. */
static double reserved_in(Driver *driver, double now, Task *first)
{
    Task *waiting[] = {first, driver_steady(driver, 0.5, 1000)};
    waiting[1]->needs[RESOURCE_MEMORY] = first->needs[RESOURCE_MEMORY] / 2;
    scheduler_judge(driver->scheduler, now, (Tasks){waiting, 2});
    g_assert_cmpint(waiting[1]->verdict.hold, ==, HOLD_RESERVATION);
    return waiting[1]->verdict.limit;
}

static void a_wide_task_is_not_reserved_for_ends_that_it_need_not_wait_for(void)
{
    for (int is_foreign = 0; is_foreign <= 1; is_foreign++) {
        g_autoptr(Driver) driver = two_cores();
        Task *endless = driver_steady(driver, is_foreign ? 0.5 : 0.01, INFINITY);
        endless->is_foreign = is_foreign;
        driver_start(driver, endless);
        Task *brief = driver_start(driver, driver_steady(driver, 0.5, 10));
        Task *wide = driver_steady(driver, 3, 5);
        g_assert_cmpfloat(reserved_in(driver, 0, wide), ==, 10);
        scheduler_end(driver->scheduler, brief);
        g_assert_cmpint(driver_check(driver, wide), ==, HOLD_NONE);
    }
}

static void a_task_that_passed_and_was_suspended_has_an_end_again(void)
{
    g_autoptr(Driver) driver = two_cores();
    driver_start(driver, driver_steady(driver, 0.5, 10));
    Task *wide = driver_steady(driver, 2, 5), *passer = driver_steady(driver, 0.5, 9);
    passer->run = &(const Run){0};
    Action action = scheduler_decide(driver->scheduler, 0, (Tasks){(Task *[]){wide, passer}, 2});
    g_assert_true(action.task == passer);
    driver_start(driver, passer);
    scheduler_suspend(driver->scheduler, passer, true);
    scheduler_suspend(driver->scheduler, passer, false);
    g_assert_cmpfloat(reserved_in(driver, 2, wide), ==, 9);
}

/* Tasks that passed without end would keep it paused, and so it would never give its memory up. */
static void a_task_that_gave_way_keeps_its_place_in_the_reservation(void)
{
    g_autoptr(Driver) driver = two_cores();
    driver->machine.capacity[RESOURCE_MEMORY] = 100;
    Task *back = driver_steady(driver, 2, 20), *large = driver_steady(driver, 1, 5);
    back->is_background = true;
    back->needs[RESOURCE_MEMORY] = 50;
    large->needs[RESOURCE_MEMORY] = 80;
    driver_start(driver, back);
    driver_start(driver, driver_steady(driver, 1, 10));
    scheduler_observe(driver->scheduler, driver->node, 1, 3, NULL);
    g_assert_cmpint(decide_at(driver, 1, NULL).kind, ==, ACTION_PAUSE);
    g_assert_cmpfloat(reserved_in(driver, 1, large), ==, 19);
}

/* Returns how many passed another. */
static int simulate_second(Driver *driver, GPtrArray *waiting, double *promised, int now)
{
    int passes = 0;
    for (guint i = driver->node->tasks->len; i-- > 0;)
        if (((const Task *)driver->node->tasks->pdata[i])->expected_end <= now)
            scheduler_end(driver->scheduler, driver->node->tasks->pdata[i]);
    while (waiting->len) {
        Tasks all = {(Task *const *)waiting->pdata, waiting->len};
        scheduler_judge(driver->scheduler, now, all);
        for (size_t i = 0; i < all.count; i++) {
            Verdict verdict = all.at[i]->verdict;
            if (verdict.hold == HOLD_RESERVATION && verdict.subject == all.at[0]->id)
                promised[verdict.subject] = fmin(promised[verdict.subject], now + verdict.limit);
        }
        Task *task = scheduler_decide(driver->scheduler, now, all).task;
        if (!task)
            break;
        g_assert_cmpfloat(now, <=, promised[task->id]);
        passes += task != all.at[0];
        scheduler_start(driver->scheduler, now, task, driver->node);
        g_ptr_array_remove(waiting, task);
    }
    return passes;
}

static void with_true_run_times_no_reservation_is_broken(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < 10; round++) {
        g_autoptr(Driver) driver =
            driver_new(8, 0, (SchedulerParams){.sees_demand = true, .backfills = true});
        driver->machine.capacity[RESOURCE_MEMORY] = 10;
        g_autoptr(GPtrArray) waiting = g_ptr_array_new();
        double promised[JOBS + 1];
        for (int i = 0; i < JOBS; i++) {
            int cores = g_rand_int_range(random, 1, 9);
            Task *task = driver_steady(driver, cores, g_rand_int_range(random, 1, 12));
            task->needs[RESOURCE_MEMORY] = g_rand_int_range(random, 0, 8);
            promised[task->id] = INFINITY;
            g_ptr_array_add(waiting, task);
        }
        int passes = 0;
        for (int now = 0; now < 12 * JOBS; now++)
            passes += simulate_second(driver, waiting, promised, now);
        g_assert_cmpuint(waiting->len, ==, 0);
        g_assert_cmpint(passes, >, 5);
    }
}

static void a_foreign_task_takes_room_until_it_ends(void)
{
    g_autoptr(Driver) driver = two_cores();
    Task *foreign[] = {driver_steady(driver, 1, 30), driver_steady(driver, 1, 100)};
    for (size_t i = 0; i < 2; i++) {
        foreign[i]->is_foreign = true;
        driver_start(driver, foreign[i]);
    }
    /* One job runs, however much others take. */
    driver->node->memory_pressure = 1;
    Task *job = driver_steady(driver, 1, 100);
    g_assert_cmpint(driver_check(driver, job), ==, HOLD_NONE);
    driver->node->memory_pressure = 0;
    driver_start(driver, job);
    scheduler_remove(driver->scheduler, foreign[1]);
    Task *waiting[2];
    waiting[0] = driver_steady(driver, 1.05, 100);
    waiting[1] = driver_steady(driver, 0.08, 100);
    scheduler_judge(driver->scheduler, 0, (Tasks){waiting, 2});
    g_assert_cmpint(waiting[0]->verdict.hold, ==, HOLD_CPU);
    g_assert_cmpint(waiting[1]->verdict.hold, ==, HOLD_RESERVATION);
    g_assert_cmpfloat(waiting[1]->verdict.limit, ==, 30);

    Planned plan[] = {{30, 0.5, .foreign = true}, {100, .share = 0.5}, {100, .share = 0.5}};
    plan_starts(plan, 3, 1);
    g_assert_cmpfloat(plan[1].start, ==, 0);
    g_assert_cmpfloat(plan[2].start, ==, 30);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(jobs_fill_what_others_leave);
    ADD_TEST(a_higher_risk_admits_more);
    ADD_TEST(other_limits_bind_too);
    ADD_TEST(queueing_for_cores_frees_a_little_but_never_a_whole_core);
    ADD_TEST(background_jobs_count_only_for_each_other);
    ADD_TEST(nodes_with_cpus_in_common_count_each_others_tasks);
    ADD_TEST(the_youngest_pauses_and_resumes_before_anything_more_starts);
    ADD_TEST(requests_that_fill_a_node_exactly_are_no_overload_beside_a_paused_task);
    ADD_TEST(a_job_passes_only_if_it_ends_first_or_fits_beside);
    ADD_TEST(a_wide_task_is_not_reserved_for_ends_that_it_need_not_wait_for);
    ADD_TEST(a_task_that_passed_and_was_suspended_has_an_end_again);
    ADD_TEST(a_task_that_gave_way_keeps_its_place_in_the_reservation);
    ADD_TEST(with_true_run_times_no_reservation_is_broken);
    ADD_TEST(a_foreign_task_takes_room_until_it_ends);
    return g_test_run();
}
