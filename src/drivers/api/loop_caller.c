#include "drivers/api/loop_caller.h"

void loop_caller_init(LoopCaller *caller)
{
    *caller = (LoopCaller){0};
    g_mutex_init(&caller->mutex);
    g_cond_init(&caller->changed);
}

static gboolean on_call(void *data)
{
    LoopCaller *caller = data;
    g_mutex_lock(&caller->mutex);
    caller->work(caller->data);
    caller->work = NULL;
    caller->source = 0;
    g_cond_signal(&caller->changed);
    g_mutex_unlock(&caller->mutex);
    return G_SOURCE_REMOVE;
}

bool loop_caller_run(LoopCaller *caller, void (*work)(void *data), void *data)
{
    g_mutex_lock(&caller->mutex);
    caller->work = work;
    caller->data = data;
    /* At the usual priority, since an idle source would starve beside a busy queue. */
    if (!caller->is_closed)
        caller->source = g_idle_add_full(G_PRIORITY_DEFAULT, on_call, caller, NULL);
    while (caller->work && !caller->is_closed)
        g_cond_wait(&caller->changed, &caller->mutex);
    bool is_done = !caller->work;
    g_mutex_unlock(&caller->mutex);
    return is_done;
}

void loop_caller_close(LoopCaller *caller)
{
    g_mutex_lock(&caller->mutex);
    caller->is_closed = true;
    g_clear_handle_id(&caller->source, g_source_remove);
    g_cond_signal(&caller->changed);
    g_mutex_unlock(&caller->mutex);
}

void loop_caller_clear(LoopCaller *caller)
{
    g_cond_clear(&caller->changed);
    g_mutex_clear(&caller->mutex);
}
