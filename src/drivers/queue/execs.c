#include "drivers/queue/execs.h"

#include <math.h>

#include "drivers/queue/ledger.h"

static void exec_destroy(void *data)
{
    Exec *exec = data;
    command_tree_destroy(exec->tree);
    build_unref(exec->build);
    g_free(exec->label);
    g_free(exec);
}

void execs_open(Queue *queue)
{
    queue->execs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, exec_destroy);
    queue->builds = builds_new();
}

void execs_close(Queue *queue)
{
    g_hash_table_unref(queue->execs);
    g_ptr_array_unref(queue->builds);
}

Exec *execs_add(Group *group, int64_t id, const ExecCall *call)
{
    Queue *queue = group->queue;
    Exec *exec = g_new(Exec, 1);
    *exec =
        (Exec){.id = id,
               .batch = group->batch->id,
               .tree = command_tree_new(machine_proc(monitor_machine(queue->monitor)), call->pid),
               .build = builds_find(queue->builds, call->request->build),
               .label = g_strdup(call->request->label),
               .pid = call->pid,
               .is_adopted = isfinite(call->request->started)};
    g_hash_table_insert(queue->execs, &exec->id, exec);
    return exec;
}

Exec *execs_find(const Queue *queue, int64_t id)
{
    return g_hash_table_lookup(queue->execs, &id);
}

bool execs_set_aside(Queue *queue, Job *job)
{
    Exec *exec = execs_find(queue, job->id);
    if (!command_tree_is_suspended(exec->tree))
        return false;
    exec->is_set_aside = job->paused = true;
    ledger_note(queue, job);
    return true;
}

void execs_bring_back(Queue *queue)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, queue->execs);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        Exec *exec = value;
        if (!exec->is_set_aside || command_tree_is_suspended(exec->tree))
            continue;
        g_autoptr(Job) job = ledger_job(queue, exec->id);
        exec->is_set_aside = false;
        if (job) {
            job->paused = false;
            ledger_note(queue, job);
            queue->lanes_are_stale = true;
        }
    }
}

void execs_dismiss(const Group *group)
{
    const QueueListener *listener = &group->queue->listener;
    GHashTableIter each;
    g_hash_table_iter_init(&each, group->queue->execs);
    for (void *exec; g_hash_table_iter_next(&each, NULL, &exec);)
        if (((const Exec *)exec)->batch == group->batch->id)
            listener->exec_answered(((const Exec *)exec)->id, EXEC_UNAVAILABLE, listener->data);
}
