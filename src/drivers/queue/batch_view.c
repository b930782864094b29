/* Listing batches, and the jobs of one. */

#include <math.h>

#include "drivers/queue/active.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/views.h"
#include "io/host/clock.h"
#include "io/store/jobs.h"
#include "io/store/listing.h"

/* The end of a larger batch is left unknown. A judgement: finding it reads every job, and a page
 * of batches must stay brief. */
#define MOST_JOBS_READ 5000

static int64_t count_jobs(Queue *queue, int64_t batch, JobState state)
{
    return store_count_jobs_of(queue->store, batch, state, state);
}

static const JobState listing_order[JOB_STATES] = {JOB_RUNNING, JOB_FAILED,    JOB_LOST,
                                                   JOB_QUEUED,  JOB_CANCELLED, JOB_DONE};

int64_t queue_list_batch(Queue *queue, int64_t batch, JobStates states, Slice slice, ViewSink sink,
                         void *data)
{
    ledger_save(queue, NULL);
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    int64_t total = 0;
    for (const JobState *state = listing_order; state < listing_order + JOB_STATES; state++) {
        if (!(states & STATE_BIT(*state)))
            continue;
        Slice part = {MAX(slice.offset - total, 0), slice.most - ids->len};
        g_autoptr(GArray) more = store_ids_in_batch(queue->store, batch, *state, part);
        g_array_append_vals(ids, more->data, more->len);
        total += count_jobs(queue, batch, *state);
    }
    queue_list_ids(queue, ids, sink, data);
    return total;
}

static int64_t first_job(Queue *queue, int64_t batch, JobStates states)
{
    for (const JobState *state = listing_order; state < listing_order + JOB_STATES; state++) {
        if (!(states & STATE_BIT(*state)))
            continue;
        g_autoptr(GArray) ids = store_ids_in_batch(queue->store, batch, *state, (Slice){0, 1});
        if (ids->len)
            return g_array_index(ids, int64_t, 0);
    }
    return 0;
}

static void keep_later_end(const JobView *job, void *data)
{
    BatchView *view = data;
    if (isnan(view->predicted_end) || job->predicted_end <= view->predicted_end)
        return;
    view->predicted_end = job->predicted_end;
    view->predicted_end_low = job->predicted_end_low;
    view->predicted_end_high = job->predicted_end_high;
}

/* Submitted jobs start in order, so the last that waits or one that runs ends last. */
static void add_end_of_submitted(BatchView *view, Queue *queue)
{
    g_autoptr(GArray) ids =
        store_ids_in_batch(queue->store, view->id, JOB_RUNNING, (Slice){0, PAGE_JOBS});
    int64_t last = store_last_job_of(queue->store, view->id, STATE_BIT(JOB_QUEUED));
    if (last)
        g_array_append_val(ids, last);
    view->predicted_end = 0;
    queue_list_ids(queue, ids, keep_later_end, view);
}

static void add_end(BatchView *view, Queue *queue, const JobView *first)
{
    g_auto(RunView) run = {0};
    if (!view->queued && !view->running) {
        view->ended =
            view->jobs <= MOST_JOBS_READ ? store_end_of_batch(queue->store, view->id) : NAN;
    } else if (view->jobs == 1 && first) {
        view->predicted_end = first->predicted_end;
        view->predicted_end_low = first->predicted_end_low;
        view->predicted_end_high = first->predicted_end_high;
    } else if (!runs_find(queue, view->id)) {
        add_end_of_submitted(view, queue);
    } else if (!queue->paused && queue_view_run(queue, view->id, &run)) {
        double now = clock_unix();
        view->predicted_end = now + run.left;
        view->predicted_end_low = now + run.left_low;
        view->predicted_end_high = now + run.left_high;
    }
}

static BatchView view_of(Queue *queue, int64_t batch, const JobView *first)
{
    BatchView view = {.id = batch,
                      .queued = count_jobs(queue, batch, JOB_QUEUED),
                      .running = count_jobs(queue, batch, JOB_RUNNING),
                      .done = count_jobs(queue, batch, JOB_DONE),
                      .failed = count_jobs(queue, batch, JOB_FAILED),
                      .cancelled = count_jobs(queue, batch, JOB_CANCELLED),
                      .lost = count_jobs(queue, batch, JOB_LOST)};
    fields_set_unknown(batch_view_fields, &view);
    view.jobs = view.queued + view.running + view.done + view.failed + view.cancelled + view.lost;
    view.first_job = store_first_job_of(queue->store, batch);
    view.last_job = store_last_job_of(queue->store, batch, STATES_ALL);
    g_autoptr(Job) oldest = store_job(queue->store, view.first_job);
    view.started = oldest ? oldest->started : NAN;
    view.cores = 0;
    g_autoptr(GPtrArray) actives = view.running ? actives_everywhere(queue) : g_ptr_array_new();
    for (guint i = 0; i < actives->len; i++) {
        const Active *active = actives->pdata[i];
        if (active->job->batch == batch) {
            view.paused_jobs += active->is_stopped;
            view.cores += active->demand;
        }
    }
    add_end(&view, queue, first);
    return view;
}

BatchView queue_view_batch(Queue *queue, int64_t batch)
{
    ledger_save(queue, NULL);
    return view_of(queue, batch, NULL);
}

static void keep_view(const JobView *view, void *views)
{
    JobView copy = *view;
    fields_own(job_view_fields, &copy);
    g_array_append_vals(views, &copy, 1);
}

int64_t queue_list_batches(Queue *queue, JobStates states, Slice slice, BatchSink sink, void *data)
{
    ledger_save(queue, NULL);
    g_autoptr(GArray) batches = store_batches_with(queue->store, states, slice);
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    for (guint i = 0; i < batches->len; i++)
        g_array_append_vals(
            ids, &(int64_t){first_job(queue, g_array_index(batches, int64_t, i), states)}, 1);
    g_autoptr(GArray) firsts = g_array_new(false, false, sizeof(JobView));
    g_array_set_clear_func(firsts, (GDestroyNotify)job_view_clear);
    queue_list_ids(queue, ids, keep_view, firsts);
    for (guint i = 0; i < firsts->len; i++) {
        const JobView *first = &g_array_index(firsts, JobView, i);
        BatchView view = view_of(queue, first->batch, first);
        sink(&view, first, data);
    }
    return store_count_batches_with(queue->store, states);
}
