#include "drivers/replay/backlog.h"

#include <glib.h>
#include <math.h>

#include "base/order.h"
#include "core/sched/backfill.h"

/* Waiting jobs are grouped by width. Within a width the first in order is the one to ask about, so
 * a pass costs as much as there are widths, however long the queue is. */
typedef struct {
    double cpus;
    GSequence *jobs; /* Waiting, in the order in which they are tried */
    const BacklogJob *first;
    double shortest; /* no job of them has a shorter estimate */
} Width;

typedef struct {
    BacklogJob job;
    GList link;
    GSequenceIter *place;
} Waiting;

struct Backlog {
    double free;
    bool shortest_first;
    GQueue arrivals;
    GArray *widths; /* narrowest first */
    GArray *releases;
};

Backlog *backlog_new(double processors, bool shortest_first)
{
    Backlog *backlog = g_new(Backlog, 1);
    *backlog = (Backlog){.free = processors,
                         .shortest_first = shortest_first,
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
    g_array_unref(backlog->widths);
    g_array_unref(backlog->releases);
    g_free(backlog);
}

static int trial_order(const void *first, const void *second, void *backlog)
{
    const BacklogJob *a = first, *b = second;
    if (((const Backlog *)backlog)->shortest_first && a->estimate != b->estimate)
        return a->estimate < b->estimate ? -1 : 1;
    return compare_numbers((double)a->id, (double)b->id);
}

static guint width_place(const Backlog *backlog, double cpus)
{
    guint place = 0;
    while (place < backlog->widths->len && g_array_index(backlog->widths, Width, place).cpus < cpus)
        place++;
    return place;
}

void backlog_submit(Backlog *backlog, BacklogJob job)
{
    guint place = width_place(backlog, job.cpus);
    if (place == backlog->widths->len ||
        g_array_index(backlog->widths, Width, place).cpus != job.cpus)
        g_array_insert_vals(backlog->widths, place,
                            &(Width){job.cpus, g_sequence_new(g_free), NULL, INFINITY}, 1);
    Width *width = &g_array_index(backlog->widths, Width, place);
    Waiting *waiting = g_new(Waiting, 1);
    *waiting = (Waiting){.job = job, .link = {.data = waiting}};
    waiting->place = backlog->shortest_first
                         ? g_sequence_insert_sorted(width->jobs, waiting, trial_order, backlog)
                         : g_sequence_append(width->jobs, waiting);
    if (!width->first || trial_order(&job, width->first, backlog) < 0)
        width->first = &waiting->job;
    width->shortest = fmin(width->shortest, job.estimate);
    g_queue_push_tail_link(&backlog->arrivals, &waiting->link);
}

void backlog_release(Backlog *backlog, const BacklogJob *job, double expected_end)
{
    releases_remove(backlog->releases, (int64_t)job->id, expected_end);
    backlog->free += job->cpus;
}

void backlog_hold(Backlog *backlog, const BacklogJob *job, double end)
{
    releases_add(backlog->releases, (Release){end, (int64_t)job->id, job});
    backlog->free -= job->cpus;
}

static double cpus_of(const void *job, size_t resource G_GNUC_UNUSED,
                      const void *data G_GNUC_UNUSED)
{
    return ((const BacklogJob *)job)->cpus;
}

static const BacklogJob *first_within(const Backlog *backlog, Width *width, double seconds)
{
    if (width->first->estimate <= seconds)
        return width->first;
    if (backlog->shortest_first || width->shortest > seconds)
        return NULL;
    double shortest = INFINITY;
    for (GSequenceIter *at = g_sequence_get_begin_iter(width->jobs); !g_sequence_iter_is_end(at);
         at = g_sequence_iter_next(at)) {
        const BacklogJob *job = g_sequence_get(at);
        if (job->estimate <= seconds)
            return job;
        shortest = fmin(shortest, job->estimate);
    }
    width->shortest = shortest;
    return NULL;
}

static const BacklogJob *choose(Backlog *backlog, double now)
{
    const BacklogJob *oldest = g_queue_peek_head(&backlog->arrivals), *best = NULL;
    if (!oldest || oldest->cpus <= backlog->free)
        return oldest;
    double spare = backlog->free - oldest->cpus;
    Reservation reservation = {cpus_of, NULL, 1, &spare, now};
    for (guint i = 0; i < backlog->widths->len; i++) {
        Width *width = &g_array_index(backlog->widths, Width, i);
        if (width->cpus > backlog->free)
            break;
        if (!i)
            reservation_make(&reservation, backlog->releases, now);
        bool fits_beside = reservation_pass(&reservation, width->first, INFINITY);
        const BacklogJob *job =
            first_within(backlog, width, fits_beside ? INFINITY : reservation.start - now);
        best = job && (!best || trial_order(job, best, backlog) < 0) ? job : best;
    }
    return best;
}

bool backlog_next(Backlog *backlog, double now, BacklogJob *job)
{
    Waiting *waiting = (Waiting *)choose(backlog, now);
    if (!waiting)
        return false;
    *job = waiting->job;
    g_queue_unlink(&backlog->arrivals, &waiting->link);
    g_sequence_remove(waiting->place);
    guint place = width_place(backlog, job->cpus);
    Width *width = &g_array_index(backlog->widths, Width, place);
    if (g_sequence_is_empty(width->jobs)) {
        g_sequence_free(width->jobs);
        g_array_remove_index(backlog->widths, place);
    } else {
        width->first = g_sequence_get(g_sequence_get_begin_iter(width->jobs));
    }
    return true;
}
