#pragma once

/* The least that drives a scheduler: one node, and tasks whose forecasts are given. */

#include "check.h"
#include "core/sched/scheduler.h"

typedef struct {
    RiskController controller;
    Limits limits;
    Scheduler *scheduler;
    NodeState *node;
    Pool machine;
    cpu_set_t cpus;
    GPtrArray *tasks;
} Driver;

static inline Driver *driver_new(double cores, double margin, SchedulerParams params)
{
    Driver *driver = g_new(Driver, 1);
    *driver = (Driver){.limits = {.risk = 0.01, .margin = margin},
                       .machine = pool_new(),
                       .tasks = g_ptr_array_new_with_free_func(g_free)};
    params.controller = &driver->controller;
    params.step = 1;
    CPU_SET(0, &driver->cpus);
    driver->scheduler = scheduler_new(&params);
    driver->node = scheduler_add_node(driver->scheduler, node_new(cores, NULL, &driver->cpus, 0));
    return driver;
}

static inline void driver_destroy(Driver *driver)
{
    scheduler_destroy(driver->scheduler);
    g_ptr_array_unref(driver->tasks);
    g_free(driver);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Driver, driver_destroy)

/* A waiting task with a name of its own, and this use in every step. */
static inline Task *driver_task(Driver *driver, Mixture use)
{
    Task *task = g_new(Task, 1);
    g_ptr_array_add(driver->tasks, task);
    *task = task_new(driver->tasks->len, driver->tasks->len, use.quota, &driver->limits);
    task->forecast = (Forecast){.cores = {use, use, use, use}};
    task->node = driver->node;
    task->pools[0] = &driver->machine;
    return task;
}

static inline Task *driver_steady(Driver *driver, double cores, double seconds)
{
    Task *task = driver_task(driver, mixture_constant(cores));
    task->seconds = seconds;
    return task;
}

static inline Task *driver_start(Driver *driver, Task *task)
{
    scheduler_start(driver->scheduler, 0, task, task->node);
    return task;
}

static inline Hold driver_check(Driver *driver, Task *task)
{
    return scheduler_check(driver->scheduler, 0, task->node, task).hold;
}

/* How many copies start before this hold stops the next. They have names of their own unless they
 * are alike. It leaves the node as it was. */
static inline size_t driver_fill(Driver *driver, const Task *like, bool are_alike, Hold expected)
{
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    for (;;) {
        Task *copy = g_memdup2(like, sizeof *like);
        g_ptr_array_add(copies, copy);
        copy->id = 1000 + copies->len;
        copy->usage.window.name = are_alike ? 1000 : copy->id;
        Hold hold = driver_check(driver, copy);
        if (hold || copies->len == 1000) {
            g_assert_cmpint(hold, ==, expected);
            break;
        }
        driver_start(driver, copy);
    }
    for (guint i = 0; i + 1 < copies->len; i++)
        scheduler_remove(driver->scheduler, copies->pdata[i]);
    return copies->len - 1;
}
