#include "drivers/queue/launch.h"

#include "base/hash.h"
#include "base/marks.h"
#include "drivers/queue/execs.h"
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

/* The lowest number that no running job of the same owner has. */
static int64_t free_slot(const Entry *entry, const GPtrArray *actives)
{
    g_autofree bool *is_taken = g_new0(bool, actives->len + 2);
    for (guint i = 0; i < actives->len; i++) {
        const Active *active = actives->pdata[i];
        if (active->own.task.owner == entry->own.task.owner)
            is_taken[active->job->slot > 0 && active->job->slot <= actives->len ? active->job->slot
                                                                                : 0] = true;
    }
    int64_t slot = 1;
    while (is_taken[slot])
        slot++;
    return slot;
}

/* What was stated, or else an even share of the cores among the jobs that may run beside it. */
static double threads_for(const Entry *entry)
{
    const Group *group = entry->group;
    const Task *task = &entry->own.task;
    if (!isnan(group->batch->cpus))
        return ceil(task->node->terms ? task_request(task) : group->batch->cpus);
    double jobs = task->limits->max_tasks;
    if (!task->limits->is_exact && !(group->run && group->run->awaits_input))
        jobs =
            fmin(jobs, task->node->sums[task->is_background].own + (double)MAX(task->backlog, 1));
    if (group->named && group->named->limit)
        jobs = fmin(jobs, (double)group->named->limit);
    return fmax(1, floor((task->node->cores - task->limits->leave_cpus) / jobs));
}

/* On Slurm, only the variables that the job gets beside those of its step. */
static char **environment_for(const Entry *entry, const Allocation *where, const char *slot,
                              const char *cpus)
{
    const Job *job = entry->job;
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, job->id);
    char **environment = g_environ_setenv(where ? NULL : g_strdupv(entry->group->environment),
                                          "BRIM_JOB_ID", id, true);
    environment = g_environ_setenv(environment, "BRIM_SLOT", slot, true);
    environment = g_environ_setenv(environment, "BRIM_CPUS", cpus, true);
    environment = g_environ_unsetenv(environment, RECORD_TAG_VARIABLE);
    for (char **variable = job->variables; variable && *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        if (parts[0] && parts[1])
            environment = g_environ_setenv(environment, parts[0], parts[1], true);
    }
    return resources_tell(entry->group, where, environment, job->units);
}

static char **fill_marks(char *const *argv, const char *slot, const char *cpus)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (; *argv; argv++) {
        g_autoptr(GString) word = g_string_new(*argv);
        g_string_replace(word, MARK_SLOT, slot, 0);
        g_string_replace(word, MARK_CPUS, cpus, 0);
        g_strv_builder_add(words, word->str);
    }
    return g_strv_builder_end(words);
}

static bool spawn(Supervised *supervised, Spawner *spawner, const Entry *entry, GError **error)
{
    const Group *group = entry->group;
    const Job *job = entry->job;
    /* A weight can be raised again, and a nice value cannot. */
    bool gives_way =
        entry->own.task.verdict.gives_way && (job->is_brief || !cgroups_can_weigh(spawner->cgroup));
    g_autofree char *slot = g_strdup_printf("%" G_GINT64_FORMAT, job->slot);
    g_autofree char *cpus = g_strdup_printf("%d", (int)fmin(threads_for(entry), G_MAXINT));
    g_auto(GStrv) environment = environment_for(entry, NULL, slot, cpus);
    g_auto(GStrv) filled = group->batch->has_marks ? fill_marks(job->argv, slot, cpus) : NULL;
    Start start = {.spawner = spawner->socket,
                   .proc = machine_proc(monitor_machine(group->queue->monitor)),
                   .boot = hash_text(job->boot),
                   .cgroup_parent = job->is_brief ? NULL : spawner->cgroup_path,
                   .batch = group->batch,
                   .surroundings = &group->spawner->surroundings,
                   .argv = (const char *const *)(filled ? filled : job->argv),
                   .output = job->output,
                   .environment = (const char *const *)environment,
                   .is_brief = job->is_brief && group->batch->attached && job->tries == 1,
                   .gives_way = gives_way};
    if (supervised_start(supervised, &start, error))
        return true;
    spawners_note_start(spawner, (*error)->message);
    return false;
}

static bool is_brief(const Entry *entry)
{
    return duration_left(&entry->own.duration, 0, 0.95) < BRIEF_SECONDS;
}

static void note_start(Entry *entry, const Allocation *where, const char *boot)
{
    Queue *queue = entry->group->queue;
    Job *job = entry->job;
    job->state = JOB_RUNNING;
    job->tries++;
    job->started = clock_unix();
    job->boot = g_strdup(boot);
    job->node = where ? g_strdup(where->state.node) : NULL;
    job->units = resources_assign(entry->group, where);
    job->slot = free_slot(entry, where ? where->actives : queue->actives);
    ledger_note(queue, job);
}

static bool start(Queue *queue, Spawner *spawner, Entry *entry, GError **error)
{
    Job *job = entry->job;
    g_autoptr(Supervised) supervised = supervised_prepare(queue->home, job->id, error);
    if (!supervised)
        return false;
    note_start(entry, NULL, machine_boot(monitor_machine(queue->monitor)));
    /* The next daemon must find the slot of {%} in the store, so such a start cannot wait. */
    job->is_brief = !entry->group->batch->has_marks && is_brief(entry);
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

static void launch_exec(Queue *queue, Entry *entry)
{
    if (!execs_set_aside(queue, entry->job)) {
        queue->listener.exec_answered(
            entry->job->id, entry->own.task.verdict.gives_way ? EXEC_START_NICED : EXEC_START,
            queue->listener.data);
        tracking_begin_exec(entry->group, entry->job, &entry->own, 0);
    }
    lanes_remove(queue, entry);
}

bool launch_entry(Queue *queue, Entry *entry)
{
    if (entry->job->is_exec) {
        launch_exec(queue, entry);
        return true;
    }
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

RemoteStart launch_remote(Allocation *allocation, Entry *entry)
{
    Job *job = entry->job;
    const Batch *batch = entry->group->batch;
    note_start(entry, allocation, allocation->broker->life);
    g_autofree char *slot = g_strdup_printf("%" G_GINT64_FORMAT, job->slot);
    g_autofree char *cpus = g_strdup_printf("%d", (int)fmin(threads_for(entry), G_MAXINT));
    RemoteStart start = {allocation->state.number,
                         job->id,
                         batch->has_marks ? fill_marks(job->argv, slot, cpus)
                                          : g_strdupv(job->argv),
                         environment_for(entry, allocation, slot, cpus),
                         batch->limit,
                         entry->own.task.verdict.gives_way,
                         is_brief(entry) && batch->attached && job->tries == 1};
    tracking_begin_remote(allocation, job, &entry->own);
    entry->group->own.last_start = clock_steady();
    lanes_remove(entry->group->queue, entry);
    return start;
}
