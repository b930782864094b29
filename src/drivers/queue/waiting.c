/* What `brim wait` needs to know. It may itself run inside a job, which cannot end before it. */

#include "drivers/queue/active.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/timers.h"
#include "io/store/dependencies.h"
#include "io/store/jobs.h"

/* It only bounds the time that one request may take, and is far past real use. */
#define MOST_DEPENDANTS_CHECKED 100000

int64_t queue_job_around(const Queue *queue, int pid)
{
    const Active *active = active_around(queue, pid);
    /* A run's jobs belong to whatever job its client is in. No chain is longer than all jobs. */
    for (guint i = 0; active && active->group->batch->attached && i < queue->actives->len; i++)
        active = active_around(queue, active->exec ? active->exec->pid
                                                   : (int)active->group->batch->client_pid);
    return active && !active->group->batch->attached ? active->job->id : 0;
}

void queue_count_waiter(Queue *queue, int64_t job, int change)
{
    Active *active = active_find(queue, job);
    if (!active)
        return;
    active->waiters = MAX(active->waiters + change, 0);
    scheduler_block(queue->scheduler, &active->own.task, active->inner + active->waiters > 0);
    active_apply_pause(active);
    dispatch_soon(queue);
}

bool queue_check_wait(Queue *queue, int64_t own, char *const *ids, GError **error)
{
    g_autoptr(GArray) later = store_all_dependants_of(queue->store, own, MOST_DEPENDANTS_CHECKED);
    g_autoptr(GHashTable) held = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < later->len; i++)
        g_hash_table_add(held, &g_array_index(later, int64_t, i));
    for (; ids && *ids; ids++) {
        int64_t id = request_id(*ids);
        if (id == own || (g_hash_table_contains(held, &id) && !queue_has_ended(queue, id)))
            return error_set(error, ERROR_USAGE, "job %s cannot end before this wait, which %s",
                             *ids, id == own ? "is part of it" : "is in a job that it runs after");
    }
    return true;
}

bool queue_is_settled(const Queue *queue)
{
    return !queue->has_unsettled;
}

bool queue_has_ended(Queue *queue, int64_t id)
{
    g_autoptr(Job) job = ledger_job(queue, id);
    return !job || job_has_ended(job);
}

/* Each blocked job waits in the end for one that is not, so only those need a look. */
bool queue_has_unfinished(Queue *queue, bool beside_waiting)
{
    g_autoptr(GArray) ids =
        store_unblocked_submitted(queue->store, beside_waiting ? queue->actives->len + 1 : 1);
    for (guint i = 0; i < ids->len; i++) {
        const Active *active = active_find(queue, g_array_index(ids, int64_t, i));
        if (!beside_waiting || !active || !active->waiters)
            return true;
    }
    return false;
}

GArray *queue_unreported_failures(Queue *queue, int64_t above)
{
    return store_unreported_failures(queue->store, above, PAGE_JOBS);
}

void queue_mark_reported(Queue *queue, const GArray *ids)
{
    if (!ids->len)
        return;
    store_begin(queue->store, false);
    for (guint i = 0; i < ids->len; i++)
        store_mark_reported(queue->store, g_array_index(ids, int64_t, i));
    store_commit(queue->store, NULL);
}
