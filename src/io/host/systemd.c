#include "io/host/systemd.h"

#include <math.h>
#include <systemd/sd-bus.h>

#include "io/host/cgroup.h"
#include "io/host/scope.h"

/* The service, object and interface. The calls are those of org.freedesktop.systemd1(5). */
#define MANAGER                                                                                    \
    "org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager"
/* In a list of PIDs, this stands for the sender. */
#define SENDER 0
/* An empty scope can end between the attempts to start it and to join it. It cannot do so twice. */
#define ATTEMPTS 2

typedef struct {
    const char *job; /* that starts the scope */
    bool is_done;
} Start;

static int on_job_removed(sd_bus_message *message, void *data, sd_bus_error *error G_GNUC_UNUSED)
{
    Start *start = data;
    const char *job;
    if (sd_bus_message_read(message, "uo", NULL, &job) > 0 && !g_strcmp0(job, start->job))
        start->is_done = true;
    return 0;
}

/* Like the library's own functions, these return a negative errno on failure. */
static int start_scope(sd_bus *bus, const char *unit, uint64_t tasks)
{
    Start start = {0};
    __attribute__((cleanup(sd_bus_slot_unrefp))) sd_bus_slot *match = NULL;
    __attribute__((cleanup(sd_bus_message_unrefp))) sd_bus_message *reply = NULL;
    int result = sd_bus_match_signal(bus, &match, MANAGER, "JobRemoved", on_job_removed, &start);
    /* clang-format off */
    if (result >= 0)
        result = sd_bus_call_method(
            bus, MANAGER, "StartTransientUnit", NULL, &reply, "ssa(sv)a(sa(sv))", unit, "fail", 6,
            "Description", "s", "brim's jobs",
            "Slice", "s", SCOPE_SLICE,
            "Delegate", "b", true,
            "TasksMax", "t", tasks,
            "CollectMode", "s", "inactive-or-failed",
            "PIDs", "au", 1, SENDER,
            0);
    /* clang-format on */
    if (result >= 0)
        result = sd_bus_message_read(reply, "o", &start.job);
    while (result >= 0 && !start.is_done)
        if ((result = sd_bus_process(bus, NULL)) == 0)
            result = sd_bus_wait(bus, UINT64_MAX);
    return result;
}

/* A scope outlives its spawner for as long as jobs, or processes that they left, still run. */
static int join_scope(sd_bus *bus, const char *unit)
{
    return sd_bus_call_method(bus, MANAGER, "AttachProcessesToUnit", NULL, NULL, "ssau", unit,
                              "/" MAIN_CGROUP, 1, SENDER);
}

bool systemd_enter_scope(const char *unit, double task_limit, GError **error)
{
    __attribute__((cleanup(sd_bus_flush_close_unrefp))) sd_bus *bus = NULL;
    uint64_t tasks = UINT64_MAX;
    int result = sd_bus_open_user(&bus);
    if (result >= 0 && isfinite(task_limit))
        result = sd_bus_get_property_trivial(bus, MANAGER, "DefaultTasksMax", NULL, 't', &tasks);
    if (result < 0)
        return error_set(error, ERROR_FAILED, "cannot reach systemd: %s", g_strerror(-result));
    if (isfinite(task_limit) && task_limit != (double)tasks)
        return error_set(error, ERROR_FAILED, "the caller has a limit of its own on tasks");
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if ((result = start_scope(bus, unit, tasks)) >= 0 || join_scope(bus, unit) >= 0)
            return true;
    return error_set(error, ERROR_FAILED, "cannot start %s: %s", unit, g_strerror(-result));
}
