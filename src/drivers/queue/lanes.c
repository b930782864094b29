#include "drivers/queue/lanes.h"

#include <math.h>

#include "drivers/queue/backoff.h"
#include "drivers/queue/group.h"
#include "drivers/queue/job_task.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/named_groups.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/timers.h"
#include "io/host/clock.h"
#include "io/store/jobs.h"

/* How far backfilling looks into each lane. It is a judgement: Slurm looks at 500 of all lanes. */
#define FRONT 32

typedef struct {
    int64_t key;
    GPtrArray *front;
    double retry_at; /* the earliest of its jobs, on the steady clock; INFINITY for none */
    bool has_more;
} Lane;

static void entry_destroy(void *data)
{
    Entry *entry = data;
    task_clear(&entry->own.task);
    job_unref(entry->job);
    group_unref(entry->group);
    g_free(entry);
}

static void lane_destroy(void *lane)
{
    g_ptr_array_unref(((Lane *)lane)->front);
    g_free(lane);
}

void lanes_open(Queue *queue)
{
    queue->lanes = g_ptr_array_new_with_free_func(lane_destroy);
    queue->lanes_are_stale = true;
}

void lanes_clear(Queue *queue)
{
    g_ptr_array_set_size(queue->lanes, 0);
    queue->lanes_are_stale = true;
}

static Lane *find_lane(const Queue *queue, int64_t key)
{
    for (guint i = 0; i < queue->lanes->len; i++)
        if (((const Lane *)queue->lanes->pdata[i])->key == key)
            return queue->lanes->pdata[i];
    return NULL;
}

bool lanes_has(const Queue *queue, int64_t key)
{
    return find_lane(queue, key) != NULL;
}

static bool starts_after(const Job *job, const Job *other)
{
    if (job->priority != other->priority)
        return job->priority < other->priority;
    return job->rank != other->rank ? job->rank < other->rank : job->id > other->id;
}

bool lanes_add(Queue *queue, const Job *job)
{
    const Lane *lane = find_lane(queue, job->lane);
    if (lane && lane->has_more && lane->front->len && !(job->retry_at > 0) &&
        starts_after(job, ((const Entry *)lane->front->pdata[lane->front->len - 1])->job))
        return false;
    return queue->lanes_are_stale = true;
}

/* Makes the jobs ready that have backed off for long enough, and returns when the next has. */
static double end_backoff(Store *store, int64_t key, GError **error)
{
    bool has_failed;
    double next = store_next_retry(store, key, &has_failed), now = clock_unix();
    /* A time further off than any wait shows that the clock has been set back. */
    bool is_too_far = has_failed && next > now + BACKOFF_MOST_SECONDS;
    if (next <= now || is_too_far) {
        store_begin(store, false);
        store_end_backoff(store, key, is_too_far ? next : now, PAGE_JOBS);
        store_commit(store, error);
        next = store_next_retry(store, key, &has_failed);
        next = is_too_far && has_failed ? now : next;
    }
    return clock_steady() + fmin(next - now, isfinite(next) ? BACKOFF_MOST_SECONDS : INFINITY);
}

static Lane *read_lane(Queue *queue, int64_t key, GError **error)
{
    double retry_at = end_backoff(queue->store, key, error);
    g_autoptr(GPtrArray) jobs = store_ready_jobs(queue->store, key, FRONT);
    Lane *lane = g_new(Lane, 1);
    *lane =
        (Lane){key, g_ptr_array_new_with_free_func(entry_destroy), retry_at, jobs->len == FRONT};
    for (guint i = 0; i < jobs->len && !*error; i++) {
        Job *job = jobs->pdata[i];
        g_autoptr(Group) group = group_get(queue, job->batch);
        if (group && job->argv && job->argv[0] && (key < 0 || group->run)) {
            Entry *entry = g_new(Entry, 1);
            entry->job = job_ref(job);
            entry->group = group_ref(group);
            job_task_init(&entry->own, group, job);
            g_ptr_array_add(lane->front, entry);
        } else if (store_check(queue->store, error)) {
            ledger_end(queue, job, JOB_FAILED,
                       group ? GROUP_DAMAGED : group_flaw(queue, job->batch));
            runs_note_end(group, job);
            queue->lanes_are_stale = true;
        }
    }
    return lane;
}

static double next_retry(const Queue *queue)
{
    double next = INFINITY;
    for (guint i = 0; i < queue->lanes->len; i++)
        next = fmin(next, ((const Lane *)queue->lanes->pdata[i])->retry_at);
    return next;
}

void lanes_await_retries(Queue *queue)
{
    double next = next_retry(queue);
    if (isfinite(next))
        timer_arm(queue, &queue->dispatcher, fmax(next - clock_steady(), 0));
}

bool lanes_refresh(Queue *queue)
{
    queue->lanes_are_stale |= next_retry(queue) <= clock_steady();
    if (!queue->lanes_are_stale)
        return true;
    if (!ledger_save_or_hold(queue))
        return false;
    /* The old fronts keep their groups in memory until the new ones have them. */
    G_GNUC_UNUSED g_autoptr(GPtrArray) old = queue->lanes;
    lanes_open(queue);
    queue->lanes_are_stale = false;
    if (queue->paused)
        return true;
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) keys = store_ready_lanes(queue->store);
    for (guint i = 0; i < keys->len && !error; i++) {
        int64_t key = g_array_index(keys, int64_t, i);
        Lane *lane = ledger_is_closing(queue, key) ? NULL : read_lane(queue, key, &error);
        if (lane && lane->front->len &&
            named_group_is_closed(((Entry *)lane->front->pdata[0])->group))
            lane_destroy(lane);
        else if (lane)
            g_ptr_array_add(queue->lanes, lane);
    }
    if (!error && store_check(queue->store, &error))
        return true;
    ledger_hold(queue, error);
    lanes_clear(queue);
    return false;
}

GPtrArray *lanes_entries(const Queue *queue)
{
    GPtrArray *entries = g_ptr_array_new();
    bool is_cancelling = clock_steady() < queue->cancelling_until;
    for (guint i = 0; i < queue->lanes->len; i++) {
        const GPtrArray *front = ((const Lane *)queue->lanes->pdata[i])->front;
        if (front->len && named_group_is_full(((const Entry *)front->pdata[0])->group))
            continue;
        for (guint place = 0; place < front->len; place++) {
            Entry *entry = front->pdata[place];
            const Progress *run = entry->group->run;
            if (run ? run->halted || run->suspended ||
                          !(entry->group->environment || entry->job->is_exec)
                    : is_cancelling)
                break;
            entry->is_first = place == 0;
            entry->own.task.backlog =
                run ? (size_t)MAX(run->unfinished - run->running, 0) : front->len;
            g_ptr_array_add(entries, entry);
        }
    }
    return entries;
}

void lanes_remove(Queue *queue, const Entry *entry)
{
    Lane *lane = find_lane(queue, entry->job->lane);
    g_ptr_array_remove(lane->front, (void *)entry);
    if (lane->has_more && lane->front->len < FRONT / 2)
        queue->lanes_are_stale = true;
    else if (!lane->front->len && isinf(lane->retry_at))
        g_ptr_array_remove(queue->lanes, lane);
}
