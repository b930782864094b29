#include "queue/launch.h"

#include "host/clock.h"
#include "queue/active.h"
#include "queue/group.h"
#include "queue/lanes.h"
#include "queue/ledger.h"
#include "queue/resources.h"
#include "queue/runs.h"
#include "store/batches.h"

/* A job this brief ends before it is sampled, so a cgroup would cost time and add nothing. */
#define BRIEF_SECONDS 0.05

static bool spawn(Supervised *supervised, const Entry *entry, GError **error)
{
    const Group *group = entry->group;
    const Job *job = entry->job;
    bool is_brief = duration_left(&entry->estimate.duration, 0, 0.95) < BRIEF_SECONDS;
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, job->id);
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(group->environment), "BRIM_JOB_ID", id, true);
    environment = resources_tell(group, environment, job->units);
    Start start = {.spawner = group->queue->spawner,
                   .cgroup_parent = is_brief ? NULL : group->queue->cgroup_path,
                   .job = job->id,
                   .batch = group->batch,
                   .argv = (const char *const *)job->argv,
                   .environment = (const char *const *)environment};
    return supervised_start(supervised, &start, error);
}

static bool start(Queue *queue, const Entry *entry, GError **error)
{
    Job *job = entry->job;
    g_autoptr(Supervised) supervised = supervised_prepare(queue->home, job->id, error);
    if (!supervised)
        return false;
    job->state = JOB_RUNNING;
    job->tries++;
    job->started = clock_unix();
    job->boot = g_strdup(machine_boot(gauge_machine(queue->gauge)));
    job->units = resources_assign(entry->group);
    ledger_note(queue, job);
    if (!ledger_save(queue, error) || !spawn(supervised, entry, error)) {
        job_reset(job);
        job->tries--;
        ledger_note(queue, job);
        return false;
    }
    group_owner(entry->group)->last_start = clock_steady();
    active_begin(entry->group, job, g_steal_pointer(&supervised), &entry->estimate);
    return true;
}

bool launch_entry(Queue *queue, Entry *entry)
{
    Group *group = entry->group;
    g_autoptr(GError) error = NULL;
    if (!group->environment)
        group->environment = store_environment(queue->store, group->batch->environment);
    if (group->environment) {
        start(queue, entry, &error);
    } else if (store_check(queue->store, &error)) {
        ledger_end(queue, entry->job, JOB_FAILED, "its environment is missing from the store");
        runs_note_end(group, entry->job);
    }
    if (error)
        ledger_hold(queue, error);
    else
        lanes_remove(queue, entry);
    queue->lanes_are_stale |= error != NULL;
    return !error;
}
