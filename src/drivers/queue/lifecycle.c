/* Opening the queue, with what an earlier daemon left, and closing it. */

#include <fcntl.h>
#include <math.h>

#include "base/hash.h"
#include "drivers/learn/calibration.h"
#include "drivers/queue/active.h"
#include "drivers/queue/brokers.h"
#include "drivers/queue/dispatch.h"
#include "drivers/queue/execs.h"
#include "drivers/queue/group.h"
#include "drivers/queue/job_task.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/named_groups.h"
#include "drivers/queue/outlook.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/spawners.h"
#include "drivers/queue/timers.h"
#include "drivers/queue/tracking.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/job_files.h"
#include "io/store/batches.h"
#include "io/store/dependencies.h"
#include "io/store/jobs.h"

static bool take_over_job(Queue *queue, Job *job, GError **error)
{
    if (job->is_exec)
        return true;
    g_autoptr(Group) group = group_get(queue, job->batch);
    if (!store_check(queue->store, error))
        return false;
    if (!group) {
        ledger_end(queue, job, JOB_LOST, group_flaw(queue, job->batch));
        return true;
    }
    if (batch_is_on_slurm(group->batch)) {
        brokers_adopt(group, job);
        return true;
    }
    bool same_boot = !g_strcmp0(job->boot, machine_boot(monitor_machine(queue->monitor)));
    tracking_begin(group, job, group->spawner,
                   same_boot ? supervised_adopt(queue->home, job->id, job->cancelling)
                             : supervised_recall(queue->home, job->id),
                   NULL);
    return true;
}

/* The earlier daemon died between making the file and writing the blank record. */
static bool has_empty_record(const Queue *queue, const Job *job)
{
    auto_fd int fd = home_open_job_file(queue->home, job->id, FILE_RECORD, O_RDONLY);
    return !lseek(fd, 0, SEEK_END);
}

/* The earlier daemon may have started jobs of runs, and not yet have stored that. */
static bool add_unsaved_starts(Queue *queue, GPtrArray *running, GError **error)
{
    g_autoptr(GArray) ids = job_files_with_record(queue->home, error);
    const char *boot = machine_boot(monitor_machine(queue->monitor));
    for (guint i = 0; ids && i < ids->len; i++) {
        g_autoptr(Job) job = store_job(queue->store, g_array_index(ids, int64_t, i));
        if (!job || job->state != JOB_QUEUED || job->lane < 0 || job->tries ||
            has_empty_record(queue, job))
            continue;
        g_autoptr(Supervised) recalled = supervised_recall(queue->home, job->id);
        const Record *record = supervised_record(recalled);
        bool is_blank = record->stage == RECORD_BLANK;
        job->state = JOB_RUNNING;
        job->tries = 1;
        job->started = record->started > 0 ? record->started : clock_unix();
        job->boot = g_strdup(is_blank || record->boot == hash_text(boot) ? boot : "");
        ledger_note(queue, job);
        g_ptr_array_add(running, g_steal_pointer(&job));
    }
    return ids != NULL;
}

/* The clients of `brim exec` ask again by themselves. */
static void take_over_run(Queue *queue, int64_t id)
{
    g_autoptr(Batch) batch = store_batch(queue->store, id);
    if (batch && batch->is_exec)
        ledger_close_run(queue, id, NULL);
    else
        runs_begin(queue, id);
}

static bool take_over(Queue *queue, GError **error)
{
    queue->paused = store_get_switch(queue->store, QUEUE_PAUSED_SWITCH);
    queue->draining = store_get_switch(queue->store, QUEUE_DRAINING_SWITCH);
    named_groups_open(queue);
    g_autoptr(GArray) runs = store_open_runs(queue->store);
    for (guint i = 0; i < runs->len; i++)
        take_over_run(queue, g_array_index(runs, int64_t, i));
    g_autoptr(GPtrArray) running = store_running_jobs(queue->store);
    if (runs->len && !add_unsaved_starts(queue, running, error))
        return false;
    for (guint i = 0; i < running->len; i++)
        if (!take_over_job(queue, running->pdata[i], error))
            return false;
    runs_check_clients(queue);
    queue->has_unsettled = store_has_unsettled(queue->store);
    if (!store_check(queue->store, error))
        return false;
    spawners_adopt(queue);
    dispatch_soon(queue);
    return true;
}

static bool open_parts(Queue *queue, bool use_cgroups, GError **error)
{
    if (!spawners_open(queue, use_cgroups, error))
        return false;
    queue->store = stores_open(queue->home, STORE_QUEUE, STORE_WRITER, STORES_PATIENCE, error);
    queue->history = history_new(queue->home, queue->store);
    queue->calibration = calibration_load(queue->store, CALIBRATION_QUEUE);
    return queue->store != NULL;
}

static void set_params(Queue *queue, SchedulerParams params)
{
    monitor_destroy(queue->monitor);
    scheduler_destroy(queue->scheduler);
    queue->scheduler = scheduler_new(&params);
    queue->monitor = monitor_new(queue->scheduler);
}

void queue_set_params(Queue *queue, const SchedulerParams *params)
{
    g_return_if_fail(!g_hash_table_size(queue->groups));
    set_params(queue, *params);
}

Queue *queue_open(const Home *home, bool use_cgroups, QueueListener listener, GError **error)
{
    Queue *queue = g_new(Queue, 1);
    *queue = (Queue){.home = home,
                     .listener = listener,
                     .actives_by_id = g_hash_table_new(g_int64_hash, g_int64_equal),
                     .groups = g_hash_table_new(g_int64_hash, g_int64_equal),
                     .resource_names = g_ptr_array_new_with_free_func(g_free),
                     .runs = g_ptr_array_new_with_free_func((GDestroyNotify)group_unref),
                     .brokers = g_ptr_array_new(),
                     .actives = g_ptr_array_new(),
                     .neighbours = g_array_new(false, false, sizeof(Neighbour))};
    set_params(queue, job_task_params(queue));
    dispatch_open(queue);
    ledger_open(queue);
    lanes_open(queue);
    execs_open(queue);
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
    g_autoptr(GPtrArray) actives = actives_everywhere(queue);
    for (guint i = 0; i < actives->len; i++) {
        Active *active = actives->pdata[i];
        if (active->own.task.state == TASK_PAUSED && !active->exec)
            active_order(active, ORDER_RESUME);
    }
    brokers_close(queue);
    spawners_close(queue);
    dispatch_close(queue);
    outlook_destroy(queue->outlook);
    g_ptr_array_unref(queue->lanes);
    while (queue->actives->len)
        tracking_drop(queue->actives->pdata[queue->actives->len - 1]);
    g_ptr_array_unref(queue->actives);
    execs_close(queue);
    g_ptr_array_unref(queue->runs);
    g_ptr_array_unref(queue->resource_names);
    g_array_unref(queue->neighbours);
    g_hash_table_unref(queue->groups);
    g_clear_pointer(&queue->named_groups, g_hash_table_unref);
    ledger_close(queue);
    history_destroy(queue->history);
    trained_clear(&queue->trained);
    store_destroy(queue->store);
    wattage_destroy(queue->wattage);
    monitor_destroy(queue->monitor);
    scheduler_destroy(queue->scheduler);
    g_hash_table_unref(queue->actives_by_id);
    g_ptr_array_unref(queue->spawners);
    file_close(&queue->spawner_program);
    g_free(queue->boot);
    g_free(queue);
}

void queue_set_watch(Queue *queue, Watch *watch)
{
    queue->watch = watch;
}

int64_t queue_job_of(const Queue *queue, int pid)
{
    const Active *active = active_of(queue, pid);
    return active ? active->job->id : 0;
}

bool queue_is_busy(const Queue *queue)
{
    return queue->actives->len || queue->brokers->len || queue->lanes->len || queue->runs->len ||
           queue->lanes_are_stale || !ledger_is_saved(queue);
}

void queue_save(Queue *queue)
{
    if (!queue->trouble && g_hash_table_size(queue->changed))
        ledger_save_or_hold(queue);
}

bool queue_check(Queue *queue, GError **error)
{
    return store_check(queue->store, error);
}
