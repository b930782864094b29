#include "drivers/kube/periodic.h"

struct Periodic {
    PeriodicTurn *turn;
    void *data;
    GAsyncQueue *stop;
    GThread *thread;
};

static void *work(void *data)
{
    const Periodic *periodic = data;
    double rest;
    do
        rest = periodic->turn(periodic->data);
    while (!g_async_queue_timeout_pop(periodic->stop, (guint64)(MAX(rest, 0) * G_USEC_PER_SEC)));
    return NULL;
}

Periodic *periodic_start(const char *name, PeriodicTurn *turn, void *data)
{
    Periodic *periodic = g_new(Periodic, 1);
    *periodic = (Periodic){turn, data, g_async_queue_new(), NULL};
    periodic->thread = g_thread_new(name, work, periodic);
    return periodic;
}

void periodic_stop(Periodic *periodic)
{
    if (!periodic)
        return;
    g_async_queue_push(periodic->stop, periodic);
    g_thread_join(periodic->thread);
    g_async_queue_unref(periodic->stop);
    g_free(periodic);
}
