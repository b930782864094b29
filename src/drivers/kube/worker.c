#include "drivers/kube/worker.h"

struct Worker {
    WorkerTurn *turn;
    void *data;
    GAsyncQueue *stop;
    GThread *thread;
};

static void *work(void *data)
{
    const Worker *worker = data;
    double rest;
    do
        rest = worker->turn(worker->data);
    while (!g_async_queue_timeout_pop(worker->stop, (guint64)(MAX(rest, 0) * G_USEC_PER_SEC)));
    return NULL;
}

Worker *worker_start(const char *name, WorkerTurn *turn, void *data)
{
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){turn, data, g_async_queue_new(), NULL};
    worker->thread = g_thread_new(name, work, worker);
    return worker;
}

void worker_stop(Worker *worker)
{
    if (!worker)
        return;
    g_async_queue_push(worker->stop, worker);
    g_thread_join(worker->thread);
    g_async_queue_unref(worker->stop);
    g_free(worker);
}
