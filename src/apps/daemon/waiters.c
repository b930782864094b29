#include "apps/daemon/waiters.h"

#include "apps/daemon/reply.h"

typedef struct {
    Peer *peer;
    GArray *ids;
    guint ended;    /* how many of the first ids are known to have ended */
    int64_t cursor; /* above 0 for a further page of failures, which is due at once */
    int64_t own;    /* the job that the client is part of, or 0 */
    bool reports;
    bool needs_jobs; /* else one may be gone, as that of a `brim exec` is once it has ended */
} Waiter;

struct Waiters {
    Daemon *daemon;
    GPtrArray *all;
    guint checker;
};

static void waiter_destroy(void *waiter)
{
    g_array_unref(((Waiter *)waiter)->ids);
    g_free(waiter);
}

Waiters *waiters_new(Daemon *daemon)
{
    Waiters *waiters = g_new(Waiters, 1);
    *waiters = (Waiters){daemon, g_ptr_array_new_with_free_func(waiter_destroy), 0};
    return waiters;
}

void waiters_destroy(Waiters *waiters)
{
    if (!waiters)
        return;
    g_clear_handle_id(&waiters->checker, g_source_remove);
    g_ptr_array_unref(waiters->all);
    g_free(waiters);
}

void waiters_add(Waiters *waiters, Peer *peer, const Request *request, int64_t own, bool reports)
{
    Waiter *waiter = g_new(Waiter, 1);
    /* A wait outside may have begun already, and must still hear of the failures. */
    *waiter = (Waiter){peer,   g_array_new(false, false, sizeof(int64_t)),
                       0,      request->cursor,
                       own,    reports && !own,
                       reports};
    for (char **id = request->ids; id && *id; id++)
        g_array_append_vals(waiter->ids, &(int64_t){request_id(*id)}, 1);
    g_ptr_array_add(waiters->all, waiter);
    queue_count_waiter(waiters->daemon->queue, own, 1);
    waiters_check_soon(waiters);
}

static void remove_waiter(Waiters *waiters, guint place)
{
    const Waiter *waiter = waiters->all->pdata[place];
    queue_count_waiter(waiters->daemon->queue, waiter->own, -1);
    g_ptr_array_remove_index(waiters->all, place);
}

void waiters_drop(Waiters *waiters, const Peer *peer)
{
    for (guint i = waiters->all->len; i-- > 0;)
        if (((const Waiter *)waiters->all->pdata[i])->peer == peer)
            remove_waiter(waiters, i);
}

static bool is_due(Queue *queue, Waiter *waiter)
{
    const GArray *ids = waiter->ids;
    if (!ids->len)
        return waiter->cursor || !queue_has_unfinished(queue, false);
    while (waiter->ended < ids->len &&
           queue_has_ended(queue, g_array_index(ids, int64_t, waiter->ended)))
        waiter->ended++;
    return waiter->ended == ids->len;
}

static void answer(Queue *queue, const Waiter *waiter, GArray *reported)
{
    bool by_name = waiter->ids->len > 0;
    g_autoptr(GArray) ids =
        by_name ? g_array_ref(waiter->ids) : queue_unreported_failures(queue, waiter->cursor);
    Page page = {0};
    if (!by_name && ids->len == PAGE_JOBS)
        page = (Page){g_array_index(ids, int64_t, PAGE_JOBS - 1), true};
    g_autoptr(Message) reply = message_new("ok");
    g_autoptr(GError) error = NULL;
    message_add(reply, page_fields, &page);
    for (guint i = 0; i < ids->len && !error; i++)
        queue_show(queue, g_array_index(ids, int64_t, i), DETAIL_FACTS, reply_add_job, reply,
                   waiter->needs_jobs ? &error : NULL);
    if (reply_send(queue, waiter->peer, reply, error) && waiter->reports)
        g_array_append_vals(reported, ids->data, ids->len);
}

/* Breaks a deadlock in which all remaining jobs wait for all others. Returns the youngest, which
 * may go on, or 0. A job that submits another and then waits is older than that one. */
static int64_t job_to_release(const Waiters *waiters)
{
    int64_t youngest = 0;
    for (guint i = 0; i < waiters->all->len; i++) {
        const Waiter *waiter = waiters->all->pdata[i];
        youngest = waiter->ids->len ? youngest : MAX(youngest, waiter->own);
    }
    return youngest && !queue_has_unfinished(waiters->daemon->queue, true) ? youngest : 0;
}

static gboolean on_check(void *data)
{
    Waiters *waiters = data;
    Queue *queue = waiters->daemon->queue;
    waiters->checker = 0;
    if (!queue_is_settled(queue))
        return G_SOURCE_REMOVE;
    g_autoptr(GArray) reported = g_array_new(false, false, sizeof(int64_t));
    for (guint i = waiters->all->len; i-- > 0;) {
        if (is_due(queue, waiters->all->pdata[i])) {
            answer(queue, waiters->all->pdata[i], reported);
            remove_waiter(waiters, i);
        }
    }
    int64_t released = job_to_release(waiters);
    for (guint i = waiters->all->len; released && i-- > 0;) {
        const Waiter *waiter = waiters->all->pdata[i];
        if (waiter->own == released && !waiter->ids->len) {
            answer(queue, waiter, reported);
            remove_waiter(waiters, i);
        }
    }
    queue_mark_reported(queue, reported);
    return G_SOURCE_REMOVE;
}

void waiters_check_soon(Waiters *waiters)
{
    if (waiters->all->len && !waiters->checker)
        waiters->checker = g_timeout_add(0, on_check, waiters);
}
