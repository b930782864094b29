/* What the client of a `brim run` asks of the queue. */

#include "drivers/queue/active.h"
#include "drivers/queue/explain.h"
#include "drivers/queue/outlook.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/timers.h"
#include "io/store/batches.h"
#include "io/store/jobs.h"

void queue_order_run(Queue *queue, int64_t batch, RunOrder order)
{
    Group *group = runs_find(queue, batch);
    if (!group)
        return;
    if (order == RUN_HALT) {
        runs_halt(group, "its input is bad");
        return;
    }
    if (order == RUN_INTERRUPT || order == RUN_KILL) {
        runs_halt(group, "interrupted");
        runs_cancel(group, order == RUN_KILL ? ORDER_KILL : ORDER_END);
        return;
    }
    group->run->suspended = order == RUN_SUSPEND;
    g_autoptr(GPtrArray) actives = actives_everywhere(queue);
    for (guint i = 0; i < actives->len; i++)
        if (((const Active *)actives->pdata[i])->group == group)
            active_apply_pause(actives->pdata[i]);
    dispatch_soon(queue);
}

void queue_end_runs(Queue *queue)
{
    for (guint i = 0; i < queue->runs->len; i++)
        if (!((const Group *)queue->runs->pdata[i])->batch->is_exec)
            queue_order_run(queue, ((const Group *)queue->runs->pdata[i])->batch->id,
                            RUN_INTERRUPT);
}

bool queue_check_run(Queue *queue, int64_t batch, const char *token, GError **error)
{
    return (token && store_batch_of_token(queue->store, token) == batch) ||
           error_set(error, ERROR_FAILED, "this run is no longer in %s", home_path(queue->home));
}

Page queue_list_results(Queue *queue, int64_t batch, int64_t cursor, GArray *ids)
{
    int64_t last = store_window_end(queue->store, cursor);
    g_autoptr(GArray) stored = store_results_of(queue->store, batch, cursor, last);
    g_array_append_vals(ids, stored->data, stored->len);
    /* On a full disk, the store may not have the latest. */
    g_autoptr(GList) changed = last ? NULL : g_hash_table_get_values(queue->changed);
    for (const GList *node = changed; node; node = node->next) {
        const Job *job = node->data;
        if (job->batch == batch && job_has_ended(job))
            g_array_append_val(ids, job->id);
    }
    return (Page){last, last != 0};
}

void queue_follow_run(Queue *queue, int64_t batch, const char *const *environment)
{
    Group *group = runs_find(queue, batch);
    if (!group) {
        queue->listener.run_ended(&(RunView){.batch = batch, .cores = NAN}, queue->listener.data);
        return;
    }
    group->run->followed = true;
    if (!group->environment)
        group->environment = g_strdupv((char **)environment);
    if (group->run->suspended)
        queue_order_run(queue, batch, RUN_CONTINUE);
    dispatch_soon(queue);
}

bool queue_view_run(Queue *queue, int64_t batch, RunView *view)
{
    const Group *group = runs_find(queue, batch);
    if (!group)
        return false;
    *view = runs_view(group);
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        view->demand += active->group == group ? task_cores(&active->own.task) : 0;
    }
    for (guint i = 0; group->broker && i < group->broker->allocations->len; i++) {
        const NodeState *node = ((const Allocation *)group->broker->allocations->pdata[i])->node;
        view->demand += node ? node->sums[0].mean : 0;
    }
    outlook_of_run(group, view);
    if (!view->running || queue->paused)
        view->waiting = explain_lane(queue, batch);
    return true;
}
