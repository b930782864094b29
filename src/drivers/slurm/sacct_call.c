#include "drivers/slurm/sacct_call.h"

#include <math.h>

struct SacctCall {
    Control control;
    double from;
    double to;
    GMutex lock;
    GCond ended;
    bool has_ended;
    JobLog *log;
    GError *error;
};

static void clear(void *data)
{
    SacctCall *call = data;
    job_log_destroy(call->log);
    g_clear_error(&call->error);
    g_mutex_clear(&call->lock);
    g_cond_clear(&call->ended);
}

void sacct_call_destroy(SacctCall *call)
{
    if (call)
        g_atomic_rc_box_release_full(call, clear);
}

static void *read_ended(void *data)
{
    g_autoptr(SacctCall) call = data;
    call->log = control_read_ended(&call->control, call->from, call->to, &call->error);
    g_mutex_lock(&call->lock);
    call->has_ended = true;
    g_cond_signal(&call->ended);
    g_mutex_unlock(&call->lock);
    return NULL;
}

SacctCall *sacct_call_start(const Control *control, double from, double to)
{
    SacctCall *call = g_atomic_rc_box_new(SacctCall);
    *call = (SacctCall){*control, from, .to = to};
    g_mutex_init(&call->lock);
    g_cond_init(&call->ended);
    g_thread_unref(g_thread_new("sacct", read_ended, g_atomic_rc_box_acquire(call)));
    return call;
}

bool sacct_call_wait(SacctCall *call, double seconds)
{
    int64_t deadline = g_get_monotonic_time() + (int64_t)(1e6 * fmin(seconds, INT32_MAX));
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&call->lock);
    while (!call->has_ended && g_cond_wait_until(&call->ended, &call->lock, deadline))
        continue;
    return call->has_ended;
}

JobLog *sacct_call_take(SacctCall *call, double *to, GError **error)
{
    *to = call->to;
    if (call->error)
        g_propagate_error(error, g_steal_pointer(&call->error));
    return g_steal_pointer(&call->log);
}
