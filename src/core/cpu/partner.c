#include "core/cpu/partner.h"

#include <glib.h>

#define EAGER_TRIES 200

struct Partner {
    void (*work)(void *piece);
    GAsyncQueue *pieces; /* the partner itself stands for the end */
    GAsyncQueue *done;
    GThread *thread;
};

static void *pop_eagerly(GAsyncQueue *queue)
{
    for (int try = 0; try < EAGER_TRIES; try++) {
        void *item = g_async_queue_try_pop(queue);
        if (item)
            return item;
        g_thread_yield();
    }
    return g_async_queue_pop(queue);
}

static void *serve(void *data)
{
    Partner *partner = data;
    for (void *piece; (piece = pop_eagerly(partner->pieces)) != partner;) {
        partner->work(piece);
        g_async_queue_push(partner->done, piece);
    }
    return NULL;
}

Partner *partner_new(void (*work)(void *piece))
{
    Partner *partner = g_new(Partner, 1);
    *partner = (Partner){work, g_async_queue_new(), g_async_queue_new(), NULL};
    partner->thread = g_thread_new("partner", serve, partner);
    return partner;
}

void partner_destroy(Partner *partner)
{
    if (!partner)
        return;
    g_async_queue_push(partner->pieces, partner);
    g_thread_join(partner->thread);
    g_async_queue_unref(partner->pieces);
    g_async_queue_unref(partner->done);
    g_free(partner);
}

void partner_start(Partner *partner, void *piece)
{
    g_async_queue_push(partner->pieces, piece);
}

void partner_wait(Partner *partner)
{
    pop_eagerly(partner->done);
}
