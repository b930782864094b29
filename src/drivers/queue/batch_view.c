/* Listing batches, and the jobs of one. */

#include <math.h>

#include "drivers/queue/ledger.h"
#include "drivers/queue/views.h"
#include "io/host/clock.h"
#include "io/store/jobs.h"
#include "io/store/listing.h"

/* The end of a larger batch is left unknown. A judgement: finding it reads every job, and a page
 * of batches must stay brief. */
#define MOST_JOBS_READ 5000

const Field batch_view_fields[] = {
    NAMED_FIELD(BatchView, INTEGER, id),
    NAMED_FIELD(BatchView, INTEGER, jobs),
    NAMED_FIELD(BatchView, INTEGER, queued),
    NAMED_FIELD(BatchView, INTEGER, running),
    NAMED_FIELD(BatchView, INTEGER, done),
    NAMED_FIELD(BatchView, INTEGER, failed),
    NAMED_FIELD(BatchView, INTEGER, cancelled),
    NAMED_FIELD(BatchView, INTEGER, lost),
    NAMED_FIELD(BatchView, INTEGER, paused_jobs),
    NAMED_FIELD(BatchView, REAL, cores),
    NAMED_FIELD(BatchView, REAL, ended),
    NAMED_FIELD(BatchView, REAL, predicted_end),
    NAMED_FIELD(BatchView, REAL, predicted_end_low),
    NAMED_FIELD(BatchView, REAL, predicted_end_high),
    {0},
};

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

static void add_end(BatchView *view, Queue *queue, const JobView *first)
{
    g_auto(RunView) run = {0};
    if (!view->queued && !view->running) {
        view->ended =
            view->jobs <= MOST_JOBS_READ ? store_end_of_batch(queue->store, view->id) : NAN;
    } else if (view->jobs == 1) {
        view->predicted_end = first->predicted_end;
        view->predicted_end_low = first->predicted_end_low;
        view->predicted_end_high = first->predicted_end_high;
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
    view.cores = 0;
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        if (active->job->batch == batch) {
            view.paused_jobs += active->is_stopped;
            view.cores += active->demand;
        }
    }
    add_end(&view, queue, first);
    return view;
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
