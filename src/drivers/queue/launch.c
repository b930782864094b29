#include "drivers/queue/launch.h"

#include "base/hash.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/resources.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/spawners.h"
#include "drivers/queue/tracking.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/input.h"
#include "io/store/batches.h"

/* Seconds. A job this brief ends long before the first sample, so a cgroup would add nothing. */
#define BRIEF_SECONDS 0.05

static bool spawn(Supervised *supervised, Spawner *spawner, const Entry *entry, GError **error)
{
    const Group *group = entry->group;
    const Job *job = entry->job;
    /* A weight can be raised again, and a nice value cannot. */
    bool gives_way =
        entry->own.task.verdict.gives_way && (job->is_brief || !cgroups_can_weigh(spawner->cgroup));
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, job->id);
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(group->environment), "BRIM_JOB_ID", id, true);
    environment = g_environ_unsetenv(environment, RECORD_TAG_VARIABLE);
    environment = resources_tell(group, environment, job->units);
    Start start = {.spawner = spawner->socket,
                   .proc = machine_proc(monitor_machine(group->queue->monitor)),
                   .boot = hash_text(job->boot),
                   .cgroup_parent = job->is_brief ? NULL : spawner->cgroup_path,
                   .batch = group->batch,
                   .surroundings = &group->spawner->surroundings,
                   .argv = (const char *const *)job->argv,
                   .environment = (const char *const *)environment,
                   .is_brief = job->is_brief && group->batch->attached && job->tries == 1,
                   .gives_way = gives_way};
    if (supervised_start(supervised, &start, error))
        return true;
    spawners_note_start(spawner, (*error)->message);
    return false;
}

static bool start(Queue *queue, Spawner *spawner, Entry *entry, GError **error)
{
    Job *job = entry->job;
    g_autoptr(Supervised) supervised = supervised_prepare(queue->home, job->id, error);
    if (!supervised)
        return false;
    job->state = JOB_RUNNING;
    job->tries++;
    job->started = clock_unix();
    job->boot = g_strdup(machine_boot(monitor_machine(queue->monitor)));
    job->units = resources_assign(entry->group);
    job->is_brief = duration_left(&entry->own.duration, 0, 0.95) < BRIEF_SECONDS;
    ledger_note(queue, job);
    if ((ledger_is_due(queue) && !ledger_save(queue, error)) ||
        !spawn(supervised, spawner, entry, error)) {
        job_reset(job);
        job->tries--;
        ledger_note(queue, job);
        return false;
    }
    tracking_begin(entry->group, job, spawner, g_steal_pointer(&supervised), &entry->own);
    return true;
}

/* What the job needs and the home has lost, or NULL. */
static const char *find_loss(Group *group)
{
    const Queue *queue = group->queue;
    const Batch *batch = group->batch;
    if (!group->environment)
        group->environment = store_environment(queue->store, batch->environment);
    if (!group->environment)
        return "its environment is missing from the store";
    auto_fd int input = batch->has_input ? input_open(queue->home, batch->token) : -1;
    return batch->has_input && input < 0 && errno == ENOENT ? "its input is missing from the home"
                                                            : NULL;
}

bool launch_entry(Queue *queue, Entry *entry)
{
    Group *group = entry->group;
    g_autoptr(GError) error = NULL;
    Spawner *spawner = spawners_choose(group);
    const char *loss = find_loss(group);
    if (!spawner)
        return false;
    if (!loss) {
        start(queue, spawner, entry, &error);
    } else if (store_check(queue->store, &error)) {
        ledger_end(queue, entry->job, JOB_FAILED, loss);
        runs_note_end(group, entry->job);
    }
    if (error)
        ledger_hold(queue, error);
    else
        lanes_remove(queue, entry);
    queue->lanes_are_stale |= error != NULL;
    return !error;
}
