#include "drivers/queue/placing.h"

#include "drivers/queue/active.h"
#include "drivers/queue/allocation.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/launch.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/resources.h"
#include "drivers/queue/timers.h"
#include "drivers/queue/tracking.h"
#include "io/host/clock.h"

/* Samples that the daemon takes in from a batch's nodes each second. A judgement: each may cost a
 * new forecast, so this is about a fifth of a core. */
#define SAMPLES_A_SECOND 2500
/* A worker's period changes only by more than this factor, which spares most messages. */
#define PACE_FACTOR 1.25
/* A node gets no job once its report is so many periods and seconds late, since it may have failed.
 * A judgement: a loaded node is late by less. */
#define LATE_PERIODS 2
#define LATE_SECONDS 3

GPtrArray *placing_entries(const Broker *broker)
{
    const Group *group = broker->group;
    GPtrArray *entries = lanes_entries(group->queue);
    for (guint i = entries->len; i-- > 0;)
        if (((const Entry *)entries->pdata[i])->group != group)
            g_ptr_array_remove_index(entries, i);
    return entries;
}

static bool is_at_ceiling(const Broker *broker)
{
    const Batch *batch = broker->group->batch;
    return !batch->is_exact && batch->max_jobs > 0 && broker->running >= batch->max_jobs;
}

static bool takes_jobs(const Allocation *allocation)
{
    double now = clock_steady();
    return allocation_is_ready(allocation) && now >= allocation->rests_until &&
           now < allocation->reported_at + LATE_PERIODS * allocation->period + LATE_SECONDS;
}

static Action decide_among(Allocation *allocation, const GPtrArray *entries, guint count)
{
    const Broker *broker = allocation->broker;
    resources_limit(broker->group, allocation);
    for (guint i = 0; i < count; i++) {
        JobTask *own = &((Entry *)entries->pdata[i])->own;
        allocation_offer(allocation, own);
        /* Its share of the jobs that wait. */
        own->task.backlog = (size_t)ceil(broker->waiting / fmax(broker->ready, 1));
    }
    return scheduler_decide(allocation->scheduler, clock_steady(),
                            (Tasks){(Task *const *)entries->pdata, count});
}

/* Jobs behind the first have a chance only where it lacks what they may need less of. */
static Action decide(Allocation *allocation)
{
    g_autoptr(GPtrArray) entries = placing_entries(allocation->broker);
    allocation->is_starved =
        !entries->len || is_at_ceiling(allocation->broker) || !takes_jobs(allocation);
    Action action = decide_among(allocation, entries, !allocation->is_starved);
    if (action.kind || allocation->is_starved)
        return action;
    allocation->hold = ((const Task *)entries->pdata[0])->verdict.hold;
    bool has_room = allocation->node->sums[0].slots < node_slots(allocation->node);
    if (has_room && (allocation_is_outgrown(allocation) || allocation->hold == HOLD_RESOURCE) &&
        clock_steady() >= allocation->look_deep_at) {
        action = decide_among(allocation, entries, entries->len);
        allocation->look_deep_at = action.kind ? 0 : clock_steady() + allocation->period;
    }
    return action;
}

static bool fits_plainly(const Task *task)
{
    const NodeState *node = task->node;
    return !node->tasks->len || task->limits->is_exact ||
           (node_has_slot(node, task) &&
            node->sums[0].mean + task->demand.mean <= node_capacity(node, task->limits));
}

/* Wide jobs would share the cores of a full node, where nodes that are still to come have some for
 * all of them. */
static bool awaits_node(const Allocation *allocation, const Task *task)
{
    const Broker *broker = allocation->broker;
    const NodeState *node = allocation->node;
    double more = (double)broker->group->batch->slurm.max_nodes - broker->ready;
    return !fits_plainly(task) && node_has_slot(node, task) && !broker->trouble &&
           node->sums[0].mean >= node->cores * (1 - task->limits->margin) &&
           broker->waiting <= more * node->tasks->len;
}

/* A job that was just started has had no report yet, so the next comes sooner. */
static void set_pace(Allocation *allocation)
{
    double period = fmax(scheduler_sample_period(allocation->scheduler),
                         (double)allocation->broker->running / SAMPLES_A_SECOND);
    if (period < PACE_FACTOR * allocation->period && allocation->period < PACE_FACTOR * period)
        return;
    allocation->reported_at = fmax(allocation->reported_at, clock_steady() - period);
    allocation->period = period;
    allocation_tell(allocation, "pace", 0, llround(period * 1e6));
}

/* With only_plain, it stops at a job that would crowd the node, which another may have room for. */
static bool fill(Allocation *allocation, bool only_plain, GArray *starts)
{
    Queue *queue = allocation->broker->group->queue;
    Action action;
    for (;;) {
        if (!lanes_refresh(queue))
            return false;
        action = decide(allocation);
        if (!action.kind || (action.kind == ACTION_START && awaits_node(allocation, action.task)))
            break;
        if (action.kind != ACTION_START) {
            active_apply_pause((Active *)action.task);
            continue;
        }
        if (only_plain && !fits_plainly(action.task))
            return true;
        allocation->hold = HOLD_NONE;
        RemoteStart start = launch_remote(allocation, (Entry *)action.task);
        g_array_append_val(starts, start);
    }
    allocation->has_news = false;
    allocation->retry_at = action.seconds > 0 ? clock_steady() + action.seconds : INFINITY;
    set_pace(allocation);
    return true;
}

static bool is_due(const Allocation *allocation, bool has_entries)
{
    return allocation_is_ready(allocation) &&
           (allocation->has_news || clock_steady() >= allocation->retry_at ||
            (allocation->is_starved && has_entries && takes_jobs(allocation)));
}

static bool fill_all(Broker *broker, bool only_plain, double deadline, GArray *starts)
{
    Queue *queue = broker->group->queue;
    g_autoptr(GPtrArray) entries = placing_entries(broker);
    bool has_entries = entries->len && !is_at_ceiling(broker);
    double retry_at = INFINITY;
    for (guint i = 0; i < broker->allocations->len; i++) {
        Allocation *allocation = broker->allocations->pdata[i];
        if (is_due(allocation, has_entries)) {
            if (clock_steady() > deadline) {
                dispatch_soon(queue);
                break;
            }
            if (!fill(allocation, only_plain, starts))
                return false;
            has_entries &= !allocation->is_starved || !takes_jobs(allocation);
        }
        retry_at =
            allocation_is_ready(allocation) ? fmin(retry_at, allocation->retry_at) : retry_at;
    }
    if (isfinite(retry_at) && !only_plain)
        timer_arm(queue, &queue->dispatcher, fmax(retry_at - clock_steady(), 0));
    return true;
}

/* The store must say that a job runs before any node hears of it. */
static bool send_starts(Broker *broker, const GArray *starts)
{
    Queue *queue = broker->group->queue;
    bool is_saved = !starts->len || ledger_save_or_hold(queue);
    for (guint i = 0; i < starts->len; i++) {
        RemoteStart *start = &g_array_index(starts, RemoteStart, i);
        Active *active = active_find(queue, start->job);
        if (is_saved) {
            channel_tell(broker->channel, "start", remote_start_fields, start);
            /* It may have been paused for memory in the meantime. */
            if (active->is_stopped)
                active_apply_pause(active);
        } else {
            tracking_end_remote(active, &(Record){0}, NULL, NULL);
        }
        remote_start_clear(start);
    }
    return is_saved;
}

bool placing_step(Broker *broker, double deadline)
{
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(RemoteStart));
    /* Where there are jobs for every core, the order in which the nodes fill up does not matter. */
    bool spreads = broker->ready > 1 && broker->waiting < broker->cores;
    bool went_well = (!spreads || fill_all(broker, true, deadline, starts)) &&
                     fill_all(broker, false, deadline, starts);
    return send_starts(broker, starts) && went_well;
}

const Allocation *placing_judge(Broker *broker, Entry *entry)
{
    Allocation *best = NULL;
    for (guint i = 0; i < broker->allocations->len; i++) {
        Allocation *allocation = broker->allocations->pdata[i];
        if (allocation_is_ready(allocation) &&
            (!best || (allocation_is_outgrown(best) && !allocation_is_outgrown(allocation))))
            best = allocation;
    }
    if (!best)
        return NULL;
    resources_limit(broker->group, best);
    allocation_offer(best, &entry->own);
    Verdict *verdict = &entry->own.task.verdict;
    *verdict = scheduler_check(best->scheduler, clock_steady(), best->node, &entry->own.task);
    if (is_at_ceiling(broker))
        *verdict = (Verdict){HOLD_CEILING, (double)broker->running,
                             .limit = (double)broker->group->batch->max_jobs};
    return best;
}
