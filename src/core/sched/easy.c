#include "core/sched/easy.h"

#include <glib.h>
#include <math.h>

#include "base/order.h"

/* Waiting jobs are grouped by width. Within a width the first in order is the one to ask about, so
 * a pass costs as much as there are widths, however long the queue is. */
typedef struct {
    double cpus;
    GSequence *jobs; /* Waiting, in the order in which they are tried */
    const EasyJob *first;
    double shortest; /* no job of them has a shorter estimate */
} Width;

typedef struct {
    EasyJob job;
    GList link;
    GSequenceIter *place;
} Waiting;

typedef struct {
    double end;
    size_t id;
    double cpus;
} Running;

struct Easy {
    double free;
    bool shortest_first;
    GQueue arrivals;
    GArray *widths;  /* narrowest first */
    GArray *running; /* latest expected end first, since most changes come at the other end */
};

Easy *easy_new(double processors, bool shortest_first)
{
    Easy *easy = g_new(Easy, 1);
    *easy = (Easy){.free = processors,
                   .shortest_first = shortest_first,
                   .widths = g_array_new(false, false, sizeof(Width)),
                   .running = g_array_new(false, false, sizeof(Running))};
    return easy;
}

void easy_destroy(Easy *easy)
{
    if (!easy)
        return;
    for (guint i = 0; i < easy->widths->len; i++)
        g_sequence_free(g_array_index(easy->widths, Width, i).jobs);
    g_array_unref(easy->widths);
    g_array_unref(easy->running);
    g_free(easy);
}

static int trial_order(const void *first, const void *second, void *easy)
{
    const EasyJob *a = first, *b = second;
    if (((const Easy *)easy)->shortest_first && a->estimate != b->estimate)
        return a->estimate < b->estimate ? -1 : 1;
    return compare_numbers((double)a->id, (double)b->id);
}

static guint width_place(const Easy *easy, double cpus)
{
    guint place = 0;
    while (place < easy->widths->len && g_array_index(easy->widths, Width, place).cpus < cpus)
        place++;
    return place;
}

void easy_submit(Easy *easy, EasyJob job)
{
    guint place = width_place(easy, job.cpus);
    if (place == easy->widths->len || g_array_index(easy->widths, Width, place).cpus != job.cpus)
        g_array_insert_vals(easy->widths, place,
                            &(Width){job.cpus, g_sequence_new(g_free), NULL, INFINITY}, 1);
    Width *width = &g_array_index(easy->widths, Width, place);
    Waiting *waiting = g_new(Waiting, 1);
    *waiting = (Waiting){.job = job, .link = {.data = waiting}};
    waiting->place = easy->shortest_first
                         ? g_sequence_insert_sorted(width->jobs, waiting, trial_order, easy)
                         : g_sequence_append(width->jobs, waiting);
    if (!width->first || trial_order(&job, width->first, easy) < 0)
        width->first = &waiting->job;
    width->shortest = fmin(width->shortest, job.estimate);
    g_queue_push_tail_link(&easy->arrivals, &waiting->link);
}

static guint running_place(const Easy *easy, size_t id, double end)
{
    guint low = 0, high = easy->running->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        const Running *other = &g_array_index(easy->running, Running, middle);
        if (other->end > end || (other->end == end && other->id > id))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_running(Easy *easy, Running job)
{
    g_array_insert_val(easy->running, running_place(easy, job.id, job.end), job);
    easy->free -= job.cpus;
}

static Running remove_running(Easy *easy, size_t id, double end)
{
    guint place = running_place(easy, id, end);
    Running job = g_array_index(easy->running, Running, place);
    g_array_remove_index(easy->running, place);
    easy->free += job.cpus;
    return job;
}

void easy_end(Easy *easy, size_t id, double expected_end)
{
    remove_running(easy, id, expected_end);
}

void easy_revise(Easy *easy, size_t id, double expected_end, double new_end)
{
    Running job = remove_running(easy, id, expected_end);
    job.end = new_end;
    add_running(easy, job);
}

typedef struct {
    double time;
    double spare; /* processors that the oldest job leaves free then */
} Shadow;

static Shadow shadow_of(const Easy *easy, double cpus)
{
    Shadow shadow = {0, easy->free - cpus};
    for (guint i = easy->running->len; i-- > 0;) {
        const Running *job = &g_array_index(easy->running, Running, i);
        if (shadow.spare >= 0 && job->end > shadow.time)
            break;
        shadow = (Shadow){job->end, shadow.spare + job->cpus};
    }
    return shadow;
}

static const EasyJob *first_within(const Easy *easy, Width *width, double seconds)
{
    if (width->first->estimate <= seconds)
        return width->first;
    if (easy->shortest_first || width->shortest > seconds)
        return NULL;
    double shortest = INFINITY;
    for (GSequenceIter *at = g_sequence_get_begin_iter(width->jobs); !g_sequence_iter_is_end(at);
         at = g_sequence_iter_next(at)) {
        const EasyJob *job = g_sequence_get(at);
        if (job->estimate <= seconds)
            return job;
        shortest = fmin(shortest, job->estimate);
    }
    width->shortest = shortest;
    return NULL;
}

static const EasyJob *choose(Easy *easy, double now)
{
    const EasyJob *oldest = g_queue_peek_head(&easy->arrivals), *best = NULL;
    if (!oldest || oldest->cpus <= easy->free)
        return oldest;
    Shadow shadow = {NAN, NAN};
    for (guint i = 0; i < easy->widths->len; i++) {
        Width *width = &g_array_index(easy->widths, Width, i);
        if (width->cpus > easy->free)
            break;
        shadow = i ? shadow : shadow_of(easy, oldest->cpus);
        const EasyJob *job =
            first_within(easy, width, width->cpus <= shadow.spare ? INFINITY : shadow.time - now);
        best = job && (!best || trial_order(job, best, easy) < 0) ? job : best;
    }
    return best;
}

bool easy_next(Easy *easy, double now, EasyJob *job)
{
    Waiting *waiting = (Waiting *)choose(easy, now);
    if (!waiting)
        return false;
    *job = waiting->job;
    g_queue_unlink(&easy->arrivals, &waiting->link);
    g_sequence_remove(waiting->place);
    guint place = width_place(easy, job->cpus);
    Width *width = &g_array_index(easy->widths, Width, place);
    if (g_sequence_is_empty(width->jobs)) {
        g_sequence_free(width->jobs);
        g_array_remove_index(easy->widths, place);
    } else {
        width->first = g_sequence_get(g_sequence_get_begin_iter(width->jobs));
    }
    add_running(easy, (Running){now + job->estimate, job->id, job->cpus});
    return true;
}
