#include "daemon/waiters.h"

#include "daemon/reply.h"

typedef struct {
    Peer *peer;
    GArray *ids;
    guint ended; /* of the first ids */
    bool reports;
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

void waiters_add(Waiters *waiters, Peer *peer, char *const *ids, bool reports)
{
    Waiter *waiter = g_new(Waiter, 1);
    *waiter = (Waiter){peer, g_array_new(false, false, sizeof(int64_t)), 0, reports};
    for (; ids && *ids; ids++)
        g_array_append_vals(waiter->ids, &(int64_t){request_id(*ids)}, 1);
    g_ptr_array_add(waiters->all, waiter);
    waiters_check_soon(waiters);
}

void waiters_drop(Waiters *waiters, const Peer *peer)
{
    for (guint i = waiters->all->len; i-- > 0;)
        if (((const Waiter *)waiters->all->pdata[i])->peer == peer)
            g_ptr_array_remove_index(waiters->all, i);
}

static bool is_due(Queue *queue, Waiter *waiter)
{
    const GArray *ids = waiter->ids;
    if (!ids->len)
        return !queue_has_unfinished(queue);
    while (waiter->ended < ids->len &&
           queue_has_ended(queue, g_array_index(ids, int64_t, waiter->ended)))
        waiter->ended++;
    return waiter->ended == ids->len;
}

static void answer(Queue *queue, const Waiter *waiter, GArray *reported)
{
    g_autoptr(GArray) ids =
        waiter->ids->len ? g_array_ref(waiter->ids) : queue_unreported_failures(queue);
    g_autoptr(Message) reply = message_new("ok");
    g_autoptr(GError) error = NULL;
    for (guint i = 0; i < ids->len && !error; i++)
        queue_show(queue, g_array_index(ids, int64_t, i), DETAIL_FACTS, reply_add_job, reply,
                   &error);
    if (reply_send(queue, waiter->peer, reply, error) && waiter->reports)
        g_array_append_vals(reported, ids->data, ids->len);
}

static gboolean on_check(void *data)
{
    Waiters *waiters = data;
    Queue *queue = waiters->daemon->queue;
    waiters->checker = 0;
    g_autoptr(GArray) reported = g_array_new(false, false, sizeof(int64_t));
    for (guint i = waiters->all->len; i-- > 0;) {
        if (!is_due(queue, waiters->all->pdata[i]))
            continue;
        answer(queue, waiters->all->pdata[i], reported);
        g_ptr_array_remove_index(waiters->all, i);
    }
    queue_mark_reported(queue, reported);
    return G_SOURCE_REMOVE;
}

void waiters_check_soon(Waiters *waiters)
{
    if (waiters->all->len && !waiters->checker)
        waiters->checker = g_timeout_add(0, on_check, waiters);
}
