#include "drivers/queue/views.h"

/* Listing jobs, and the state of the queue. */

#include <math.h>
#include <unistd.h>

#include "drivers/queue/active.h"
#include "drivers/queue/explain.h"
#include "drivers/queue/job_view.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/outlook.h"
#include "drivers/queue/timers.h"
#include "io/store/batches.h"
#include "io/store/jobs.h"
#include "io/store/listing.h"
#include "io/store/runs.h"
#include "io/store/warnings.h"

static void forget_outlook(Queue *queue)
{
    g_clear_pointer(&queue->outlook, outlook_destroy);
}

/* Planning may have woken the monitor for jobs that cannot start, so the queue is asked to rest. */
static void predict(Queue *queue, const Job *job, JobView *view)
{
    if (!queue->outlook) {
        queue->outlook = outlook_new(queue);
        dispatch_soon(queue);
    }
    outlook_fill(queue->outlook, job, view);
}

bool queue_show(Queue *queue, int64_t id, Detail detail, ViewSink sink, void *data, GError **error)
{
    g_autoptr(Job) job = ledger_named_job(queue, id, error);
    if (!job)
        return false;
    g_autoptr(Batch) batch = store_batch(queue->store, job->batch);
    g_auto(JobView) view = job_view_of(queue, job, batch);
    if (detail == DETAIL_PREDICTIONS) {
        view.why = explain_job(queue, job);
        forget_outlook(queue);
        if (!job_has_ended(job))
            predict(queue, job, &view);
        forget_outlook(queue);
    }
    sink(&view, data);
    return true;
}

static void list_jobs(Queue *queue, const GPtrArray *jobs, bool explains, ViewSink sink, void *data)
{
    g_autoptr(Batch) batch = NULL;
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = ledger_latest(queue, jobs->pdata[i]);
        if (!batch || batch->id != job->batch) {
            batch_destroy(batch);
            batch = store_batch(queue->store, job->batch);
        }
        g_auto(JobView) view = job_view_of(queue, job, batch);
        view.why = explains ? explain_judged_job(queue, job) : NULL;
        if (!job_has_ended(job))
            predict(queue, job, &view);
        sink(&view, data);
    }
}

void queue_list(Queue *queue, int64_t after, bool ended_too, ViewSink sink, void *data)
{
    if (!after) {
        ledger_save(queue, NULL);
        forget_outlook(queue);
    }
    g_autoptr(GArray) ids = store_ids_after(queue->store, after, ended_too, PAGE_JOBS);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_unref);
    size_t bytes = 0;
    for (guint i = 0; i < ids->len && bytes < PAGE_BYTES; i++) {
        Job *job = store_job(queue->store, g_array_index(ids, int64_t, i));
        if (!job)
            break;
        for (char **word = job->argv; word && *word; word++)
            bytes += strlen(*word);
        g_ptr_array_add(jobs, job);
    }
    list_jobs(queue, jobs, false, sink, data);
    if (!jobs->len)
        forget_outlook(queue);
}

static void list_with_reasons(Queue *queue, const GPtrArray *jobs, ViewSink sink, void *data)
{
    forget_outlook(queue);
    bool some_wait = false;
    for (guint i = 0; i < jobs->len; i++)
        some_wait |= ((const Job *)jobs->pdata[i])->state == JOB_QUEUED;
    if (some_wait)
        explain_judge_all(queue);
    list_jobs(queue, jobs, true, sink, data);
    forget_outlook(queue);
}

void queue_list_stage(Queue *queue, JobStage stage, int64_t offset, int64_t most, ViewSink sink,
                      void *data)
{
    ledger_save(queue, NULL);
    g_autoptr(GPtrArray) jobs = store_jobs_at(queue->store, stage, offset, most);
    list_with_reasons(queue, jobs, sink, data);
}

void queue_list_ids(Queue *queue, const GArray *ids, ViewSink sink, void *data)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_unref);
    for (guint i = 0; i < ids->len; i++) {
        Job *job = store_job(queue->store, g_array_index(ids, int64_t, i));
        if (job)
            g_ptr_array_add(jobs, job);
    }
    list_with_reasons(queue, jobs, sink, data);
}

int64_t queue_list_failed(Queue *queue, Slice slice, ViewSink sink, void *data)
{
    ledger_save(queue, NULL);
    g_autoptr(GArray) ids = store_failed_ids(queue->store, slice);
    queue_list_ids(queue, ids, sink, data);
    int64_t counts[JOB_STATES];
    store_count_states(queue->store, counts);
    return counts[JOB_FAILED] + counts[JOB_LOST];
}

Profile queue_profile_of(Queue *queue, int64_t id)
{
    const Active *active = active_find(queue, id);
    if (active)
        return active->own.run.profile;
    g_autoptr(Job) job = ledger_job(queue, id);
    return job && job_has_ended(job) ? store_profile_of(queue->store, job) : (Profile){0};
}

void queue_list_memory(const Queue *queue, MemorySink sink, void *data)
{
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        if (active->memory > 0)
            sink(active->job, active->memory, data);
    }
}

StatusView queue_status(Queue *queue)
{
    ledger_save(queue, NULL);
    trained_refresh(&queue->trained, queue->home);
    int64_t counts[JOB_STATES];
    store_count_states(queue->store, counts);
    const Machine *machine = monitor_machine(queue->monitor);
    const GPtrArray *zones = monitor_zones(queue->monitor);
    const Zone *zone = zones->len && queue_is_busy(queue) ? zones->pdata[0] : NULL;
    StatusView view = {
        .pid = getpid(),
        .version = g_strdup(BRIM_VERSION),
        .home = g_strdup(home_path(queue->home)),
        .paused = queue->paused,
        .draining = queue->draining,
        .queued = counts[JOB_QUEUED],
        .running = counts[JOB_RUNNING],
        .done = counts[JOB_DONE],
        .failed = counts[JOB_FAILED],
        .cancelled = counts[JOB_CANCELLED],
        .lost = counts[JOB_LOST],
        .cores = zone ? zone->cores
                      : fmin(g_get_num_processors(), cgroups_cpu(machine_cgroups(machine)).cores),
        .others = zone ? zone->others : NAN,
        .memory_available = machine_memory(machine).available,
        .steps = queue->steps,
        .overloaded_steps = queue->overloaded_steps,
        .risk = queue->steps ? queue->stated_risks / (double)queue->steps : NAN,
        .measured_by = g_strdup(queue->own_spawner->cgroup_path ? "cgroup" : "proc"),
        .learned_runs = store_count_runs(queue->store),
        .watching = queue->watch && watch_is_on(queue->watch),
        .model = trained_describe(&queue->trained),
        .trouble = g_strdup(queue->trouble),
        .warnings = store_warnings(),
    };
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        view.paused_jobs += active->is_stopped;
        view.demand += active->demand;
        if (!view.trouble && active_waits_for_room(active))
            view.trouble = g_strdup_printf(
                "the disk is full, and holds job %" G_GINT64_FORMAT " too", active->job->id);
        view.risk = queue->steps ? view.risk : active->group->batch->risk;
    }
    return view;
}

GArray *queue_select(Queue *queue, const Selection *selection, Page *page, GError **error)
{
    ledger_save(queue, NULL);
    int64_t above = page->cursor, end = INT64_MAX;
    if (selection->batch) {
        above = MAX(above, store_first_job_of(queue->store, selection->batch) - 1);
        end = store_last_job_of(queue->store, selection->batch, STATES_ALL);
    }
    if (!end) {
        if (store_check(queue->store, error))
            error_set(error, ERROR_USAGE, "there is no batch b%" G_GINT64_FORMAT, selection->batch);
        return NULL;
    }
    int64_t last = store_window_end(queue->store, above);
    GArray *ids = store_select(queue->store, selection, above, MIN(last, end), PAGE_JOBS);
    last = ids->len == PAGE_JOBS ? g_array_index(ids, int64_t, PAGE_JOBS - 1) : last;
    *page = (Page){last, last && last < end};
    return ids;
}
