#include "queue/queue.h"

#include "host/file.h"
#include "host/logout.h"
#include "queue/active.h"
#include "queue/dispatch.h"
#include "queue/group.h"
#include "queue/lanes.h"
#include "queue/ledger.h"
#include "queue/outcome.h"
#include "queue/outlook.h"
#include "queue/runs.h"
#include "store/batches.h"
#include "store/jobs.h"

static bool take_over_job(Queue *queue, Job *job, GError **error)
{
    g_autoptr(Group) group = group_get(queue, job->batch);
    if (!store_check(queue->store, error))
        return false;
    if (!group) {
        ledger_end(queue, job, JOB_LOST, group_flaw(queue, job->batch));
        return true;
    }
    bool same_boot = !g_strcmp0(job->boot, machine_boot(gauge_machine(queue->gauge)));
    g_autoptr(Supervised) supervised = supervised_adopt(queue->home, job->id, same_boot);
    if (!supervised) {
        outcome_settle(group, job, &(Record){.stage = RECORD_STARTED});
    } else if (same_boot && !job->cancelling &&
               supervised_record(supervised)->stage == RECORD_BLANK) {
        /* Only within one boot is a blank record proof: a later write may not have reached disk. */
        job_reset(job);
        job->tries--;
        ledger_note(queue, job);
    } else {
        active_begin(group, job, g_steal_pointer(&supervised), NULL);
    }
    return true;
}

static bool take_over(Queue *queue, GError **error)
{
    queue->paused = store_get_switch(queue->store, QUEUE_PAUSED_SWITCH);
    g_autoptr(GArray) runs = store_open_runs(queue->store);
    for (guint i = 0; i < runs->len; i++)
        runs_begin(queue, g_array_index(runs, int64_t, i));
    g_autoptr(GPtrArray) running = store_running_jobs(queue->store);
    for (guint i = 0; i < running->len; i++)
        if (!take_over_job(queue, running->pdata[i], error))
            return false;
    runs_check_clients(queue);
    dispatch_soon(queue);
    return store_check(queue->store, error);
}

static bool open_parts(Queue *queue, bool use_cgroups, GError **error)
{
    queue->spawner = spawner_new(error);
    if (!queue->spawner)
        return false;
    if (use_cgroups)
        queue->cgroup_path = cgroups_writable(machine_cgroups(gauge_machine(queue->gauge)));
    queue->cgroup = queue->cgroup_path ? file_open_directory("", queue->cgroup_path) : -1;

    queue->store = stores_open(queue->home, STORE_QUEUE, STORE_WRITER, STORES_PATIENCE, error);
    queue->history = history_new(queue->home, queue->store);
    return queue->store != NULL;
}

Queue *queue_open(const Home *home, bool use_cgroups, QueueListener listener, GError **error)
{
    Queue *queue = g_new(Queue, 1);
    *queue = (Queue){.home = home,
                     .listener = listener,
                     .gauge = gauge_new(),
                     .cgroup = -1,
                     .logout_danger = logout_danger("", g_get_user_name()),
                     .groups = g_hash_table_new(g_int64_hash, g_int64_equal),
                     .resource_names = g_ptr_array_new_with_free_func(g_free),
                     .runs = g_ptr_array_new_with_free_func((GDestroyNotify)group_unref),
                     .actives = g_ptr_array_new_with_free_func(active_destroy),
                     .neighbours = g_array_new(false, false, sizeof(Neighbour)),
                     .step = forecast_step(0)};
    ledger_open(queue);
    lanes_open(queue);
    if (open_parts(queue, use_cgroups, error) && take_over(queue, error))
        return queue;
    g_clear_pointer(&queue->store, store_destroy);
    queue_destroy(queue);
    return NULL;
}

void queue_destroy(Queue *queue)
{
    if (!queue)
        return;
    if (queue->store)
        ledger_save(queue, NULL);
    /* Nobody would wake the background jobs that have given way. */
    for (guint i = 0; i < queue->actives->len; i++) {
        Active *active = queue->actives->pdata[i];
        if (active->yielded) {
            active->yielded = false;
            active_apply_pause(active);
        }
    }
    dispatch_stop(queue);
    outlook_destroy(queue->outlook);
    g_ptr_array_unref(queue->lanes);
    g_ptr_array_unref(queue->actives);
    g_ptr_array_unref(queue->runs);
    g_ptr_array_unref(queue->resource_names);
    g_array_unref(queue->neighbours);
    g_hash_table_unref(queue->groups);
    ledger_close(queue);
    history_destroy(queue->history);
    trained_clear(&queue->trained);
    store_destroy(queue->store);
    wattage_destroy(queue->wattage);
    gauge_destroy(queue->gauge);
    file_close(&queue->cgroup);
    spawner_destroy(queue->spawner);
    g_free(queue);
}

void queue_set_watch(Queue *queue, Watch *watch)
{
    queue->watch = watch;
}

int64_t queue_job_of(const Queue *queue, int pid)
{
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        if (supervised_pid(active->supervised) == pid)
            return active->job->id;
    }
    return 0;
}

bool queue_is_busy(const Queue *queue)
{
    return queue->actives->len || queue->lanes->len || queue->runs->len || queue->lanes_are_stale ||
           !ledger_is_saved(queue);
}

bool queue_check(Queue *queue, GError **error)
{
    return store_check(queue->store, error);
}

bool queue_has_ended(Queue *queue, int64_t id)
{
    g_autoptr(Job) job = ledger_job(queue, id);
    return !job || job_has_ended(job);
}

bool queue_has_unfinished(Queue *queue)
{
    return store_has_unfinished(queue->store);
}

GArray *queue_unreported_failures(Queue *queue)
{
    return store_unreported_failures(queue->store);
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
