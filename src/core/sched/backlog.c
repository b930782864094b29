#include "core/sched/backlog.h"

#include <math.h>

#include "base/order.h"
#include "core/sched/backfill.h"

/* Waiting jobs are grouped by width. Within a width the first in order is the one to ask about, so
 * a pass costs as much as there are widths, however long the queue is. */
typedef struct {
    double cpus;
    GSequence *jobs; /* in the order in which they are tried */
    BacklogJob *first;
    double shortest; /* no job of them has a shorter estimate */
} Width;

struct Backlog {
    double free;
    bool shortest_first;
    GSequence *order;
    BacklogJob *head;
    GArray *widths; /* narrowest first */
    GArray *releases;
};

Backlog *backlog_new(double processors, bool shortest_first)
{
    Backlog *backlog = g_new(Backlog, 1);
    *backlog = (Backlog){.free = processors,
                         .shortest_first = shortest_first,
                         .order = g_sequence_new(NULL),
                         .widths = g_array_new(false, false, sizeof(Width)),
                         .releases = releases_new()};
    return backlog;
}

void backlog_destroy(Backlog *backlog)
{
    if (!backlog)
        return;
    for (guint i = 0; i < backlog->widths->len; i++)
        g_sequence_free(g_array_index(backlog->widths, Width, i).jobs);
    g_sequence_free(backlog->order);
    g_array_unref(backlog->widths);
    g_array_unref(backlog->releases);
    g_free(backlog);
}

static int by_rank(const void *first, const void *second, void *data G_GNUC_UNUSED)
{
    const BacklogJob *a = first, *b = second;
    return a->rank != b->rank ? compare_numbers(a->rank, b->rank)
                              : compare_numbers((double)a->id, (double)b->id);
}

static int trial_order(const void *first, const void *second, void *backlog)
{
    const BacklogJob *a = first, *b = second;
    if (((const Backlog *)backlog)->shortest_first && a->estimate != b->estimate)
        return a->estimate < b->estimate ? -1 : 1;
    return by_rank(a, b, NULL);
}

static guint width_place(const Backlog *backlog, double cpus)
{
    guint place = 0;
    while (place < backlog->widths->len && g_array_index(backlog->widths, Width, place).cpus < cpus)
        place++;
    return place;
}

static BacklogJob *first_of(GSequence *jobs)
{
    return g_sequence_is_empty(jobs) ? NULL : g_sequence_get(g_sequence_get_begin_iter(jobs));
}

void backlog_submit(Backlog *backlog, BacklogJob *job)
{
    guint place = width_place(backlog, job->cpus);
    if (place == backlog->widths->len ||
        g_array_index(backlog->widths, Width, place).cpus != job->cpus)
        g_array_insert_vals(backlog->widths, place,
                            &(Width){job->cpus, g_sequence_new(NULL), NULL, INFINITY}, 1);
    Width *width = &g_array_index(backlog->widths, Width, place);
    job->in_width = g_sequence_insert_sorted(width->jobs, job, trial_order, backlog);
    job->in_order = g_sequence_insert_sorted(backlog->order, job, by_rank, NULL);
    width->first = first_of(width->jobs);
    width->shortest = fmin(width->shortest, job->estimate);
    backlog->head = first_of(backlog->order);
}

void backlog_withdraw(Backlog *backlog, BacklogJob *job)
{
    g_sequence_remove(g_steal_pointer(&job->in_order));
    g_sequence_remove(g_steal_pointer(&job->in_width));
    backlog->head = first_of(backlog->order);
    guint place = width_place(backlog, job->cpus);
    Width *width = &g_array_index(backlog->widths, Width, place);
    if (!(width->first = first_of(width->jobs))) {
        g_sequence_free(width->jobs);
        g_array_remove_index(backlog->widths, place);
    }
}

void backlog_release(Backlog *backlog, const BacklogJob *job, double expected_end)
{
    releases_remove(backlog->releases, (int64_t)job->id, expected_end);
    backlog->free += job->cpus;
}

void backlog_hold(Backlog *backlog, const BacklogJob *job, double expected_end)
{
    releases_add(backlog->releases, (Release){expected_end, (int64_t)job->id, job});
    backlog->free -= job->cpus;
}

static double cpus_of(const void *job, size_t resource G_GNUC_UNUSED,
                      const void *data G_GNUC_UNUSED)
{
    return ((const BacklogJob *)job)->cpus;
}

static BacklogJob *first_within(const Backlog *backlog, Width *width, double seconds)
{
    if (width->first->estimate <= seconds)
        return width->first;
    if (backlog->shortest_first || width->shortest > seconds)
        return NULL;
    double shortest = INFINITY;
    for (GSequenceIter *at = g_sequence_get_begin_iter(width->jobs); !g_sequence_iter_is_end(at);
         at = g_sequence_iter_next(at)) {
        BacklogJob *job = g_sequence_get(at);
        if (job->estimate <= seconds)
            return job;
        shortest = fmin(shortest, job->estimate);
    }
    width->shortest = shortest;
    return NULL;
}

static BacklogJob *choose(Backlog *backlog, double now)
{
    BacklogJob *head = backlog->head, *best = NULL;
    if (!head || head->cpus <= backlog->free)
        return head;
    double spare = backlog->free - head->cpus;
    Reservation reservation = {cpus_of, NULL, 1, &spare, now};
    for (guint i = 0; i < backlog->widths->len; i++) {
        Width *width = &g_array_index(backlog->widths, Width, i);
        if (width->cpus > backlog->free)
            break;
        if (!i)
            reservation_make(&reservation, backlog->releases, now);
        bool fits_beside = reservation_pass(&reservation, width->first, INFINITY);
        BacklogJob *job =
            first_within(backlog, width, fits_beside ? INFINITY : reservation.start - now);
        best = job && (!best || trial_order(job, best, backlog) < 0) ? job : best;
    }
    return best;
}

BacklogJob *backlog_next(Backlog *backlog, double now)
{
    BacklogJob *job = choose(backlog, now);
    if (job)
        backlog_withdraw(backlog, job);
    return job;
}
