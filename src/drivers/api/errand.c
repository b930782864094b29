#include "drivers/api/errand.h"

void errands_init(Errands *errands)
{
    *errands = (Errands){0};
    g_mutex_init(&errands->mutex);
    g_cond_init(&errands->changed);
}

static gboolean on_errand(void *data)
{
    Errands *errands = data;
    g_mutex_lock(&errands->mutex);
    errands->work(errands->data);
    errands->work = NULL;
    errands->source = 0;
    g_cond_signal(&errands->changed);
    g_mutex_unlock(&errands->mutex);
    return G_SOURCE_REMOVE;
}

bool errands_run(Errands *errands, void (*work)(void *data), void *data)
{
    g_mutex_lock(&errands->mutex);
    errands->work = work;
    errands->data = data;
    /* At the usual priority, since an idle source would starve beside a busy queue. */
    if (!errands->is_closed)
        errands->source = g_idle_add_full(G_PRIORITY_DEFAULT, on_errand, errands, NULL);
    while (errands->work && !errands->is_closed)
        g_cond_wait(&errands->changed, &errands->mutex);
    bool is_done = !errands->work;
    g_mutex_unlock(&errands->mutex);
    return is_done;
}

void errands_close(Errands *errands)
{
    g_mutex_lock(&errands->mutex);
    errands->is_closed = true;
    g_clear_handle_id(&errands->source, g_source_remove);
    g_cond_signal(&errands->changed);
    g_mutex_unlock(&errands->mutex);
}

void errands_clear(Errands *errands)
{
    g_cond_clear(&errands->changed);
    g_mutex_clear(&errands->mutex);
}
