#include "apps/daemon/followers.h"

#include <math.h>

#include "io/host/clock.h"

/* The least time between progress reports. A judgement: often enough for a progress bar. */
#define PROGRESS_SECONDS 0.5
/* The next ETA waits this many times as long as the last one took to compute. A judgement: ETAs may
 * cost 1% of a core. */
#define ETA_COST_RATIO 100

typedef struct {
    Daemon *daemon;
    Peer *peer;
    int64_t batch;
    guint timer;
    /* The ended jobs that a slow client has not been told of yet. Only ids are kept, so a long
     * stall costs little memory. */
    GArray *ended;
    guint told;
    Page past; /* how far the store has been searched for earlier ends */
    guint catcher;
    Message *end;
} Follower;

struct Followers {
    Daemon *daemon;
    GPtrArray *all;
};

static void follower_destroy(void *data)
{
    Follower *follower = data;
    g_clear_handle_id(&follower->timer, g_source_remove);
    g_clear_handle_id(&follower->catcher, g_source_remove);
    g_array_unref(follower->ended);
    message_destroy(follower->end);
    g_free(follower);
}

Followers *followers_new(Daemon *daemon)
{
    Followers *followers = g_new(Followers, 1);
    *followers = (Followers){daemon, g_ptr_array_new_with_free_func(follower_destroy)};
    return followers;
}

void followers_destroy(Followers *followers)
{
    if (followers)
        g_ptr_array_unref(followers->all);
    g_free(followers);
}

static void tell(const Follower *follower, const char *verb, const Field *fields, const void *view)
{
    g_autoptr(Message) message = message_new(verb);
    message_add(message, fields, view);
    peer_send(follower->peer, message);
}

static gboolean on_progress_due(void *data)
{
    Follower *follower = data;
    double cpu_time = clock_cpu_of(0);
    g_auto(RunView) view = {0};
    queue_save(follower->daemon->queue);
    if (!peer_is_behind(follower->peer) &&
        queue_view_run(follower->daemon->queue, follower->batch, &view))
        tell(follower, "progress", run_view_fields, &view);
    double delay = fmax(PROGRESS_SECONDS, ETA_COST_RATIO * (clock_cpu_of(0) - cpu_time));
    follower->timer = g_timeout_add((guint)(delay * 1e3), on_progress_due, follower);
    return G_SOURCE_REMOVE;
}

static gboolean on_catch_up(void *data);

static void catch_up_soon(Follower *follower)
{
    if (!follower->catcher)
        follower->catcher = g_timeout_add(0, on_catch_up, follower);
}

void followers_add(Followers *followers, Peer *peer, int64_t batch, bool wants_progress, Page past)
{
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){followers->daemon, peer, batch,
                           .ended = g_array_new(false, false, sizeof(int64_t)), .past = past};
    if (wants_progress)
        follower->timer = g_timeout_add((guint)(PROGRESS_SECONDS * 1e3), on_progress_due, follower);
    if (past.more)
        catch_up_soon(follower);
    g_ptr_array_add(followers->all, follower);
}

int64_t followers_batch(const Followers *followers, const Peer *peer)
{
    for (guint i = 0; i < followers->all->len; i++)
        if (((const Follower *)followers->all->pdata[i])->peer == peer)
            return ((const Follower *)followers->all->pdata[i])->batch;
    return 0;
}

void followers_drop(Followers *followers, const Peer *peer)
{
    queue_order_run(followers->daemon->queue, followers_batch(followers, peer), RUN_INTERRUPT);
    for (guint i = followers->all->len; i-- > 0;)
        if (((const Follower *)followers->all->pdata[i])->peer == peer)
            g_ptr_array_remove_index(followers->all, i);
}

static void tell_job(const JobView *job, void *follower)
{
    tell(follower, "job", job_view_fields, job);
}

void followers_tell_job(Followers *followers, int64_t batch, const JobView *job)
{
    for (guint i = 0; i < followers->all->len; i++) {
        Follower *follower = followers->all->pdata[i];
        if (follower->batch == batch && peer_is_behind(follower->peer))
            g_array_append_val(follower->ended, job->id);
        else if (follower->batch == batch)
            tell_job(job, follower);
    }
}

static void catch_up(Followers *followers, Follower *follower)
{
    Queue *queue = followers->daemon->queue;
    GArray *ended = follower->ended;
    if (follower->told == ended->len) {
        follower->told = g_array_set_size(ended, 0)->len;
        if (follower->past.more)
            follower->past =
                queue_list_results(queue, follower->batch, follower->past.cursor, ended);
    }
    for (int count = 0;
         count < PAGE_JOBS && follower->told < ended->len && !peer_is_behind(follower->peer);
         count++)
        queue_show(queue, g_array_index(ended, int64_t, follower->told++), DETAIL_FACTS, tell_job,
                   follower, NULL);
    if (follower->told < ended->len || follower->past.more) {
        if (!peer_is_behind(follower->peer))
            catch_up_soon(follower);
    } else if (follower->end) {
        peer_send(follower->peer, follower->end);
        g_ptr_array_remove(followers->all, follower);
    }
}

static gboolean on_catch_up(void *data)
{
    Follower *follower = data;
    follower->catcher = 0;
    catch_up(follower->daemon->followers, follower);
    return G_SOURCE_REMOVE;
}

void followers_catch_up(Followers *followers, const Peer *peer)
{
    for (guint i = followers->all->len; i-- > 0;)
        if (((const Follower *)followers->all->pdata[i])->peer == peer)
            catch_up(followers, followers->all->pdata[i]);
}

void followers_tell_end(Followers *followers, const RunView *run)
{
    for (guint i = followers->all->len; i-- > 0;) {
        Follower *follower = followers->all->pdata[i];
        if (follower->batch != run->batch || follower->end)
            continue;
        follower->end = message_new("end");
        message_add(follower->end, run_view_fields, run);
        catch_up(followers, follower);
    }
}
