#include "drivers/queue/dispatch.h"

#include <math.h>

#include "drivers/queue/active.h"
#include "drivers/queue/brokers.h"
#include "drivers/queue/candidates.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/launch.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/neighbours.h"
#include "drivers/queue/outlook.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/tick.h"
#include "drivers/queue/timers.h"
#include "io/host/clock.h"
#include "io/host/spares.h"

/* Seconds. Clients are served between bursts of starts, and do not notice so short a wait. */
#define LONGEST_BURST 0.02
/* Measuring and looking deep each wait this many times as long as they took, so that they cost
 * 2.5% of a core at most. Measuring waits no more than the given seconds for that. */
#define THRIFT 40
#define LONGEST_THRIFT 2.0

static Action decide(Queue *queue)
{
    double began = clock_steady();
    if (began < queue->look_deep_at) {
        timer_arm(queue, &queue->dispatcher, queue->look_deep_at - began);
        return candidates_decide(queue, LOOK_FIRST);
    }
    scheduler_refresh(queue->scheduler, began);
    double cpu_time = clock_cpu_of(0);
    Action action = candidates_decide(queue, LOOK_DEEP);
    if (!action.kind)
        queue->look_deep_at = began + THRIFT * (clock_cpu_of(0) - cpu_time);
    return action;
}

/* False if it ran into trouble. */
static bool start_what_fits(Queue *queue)
{
    for (double deadline = clock_steady() + LONGEST_BURST; clock_steady() < deadline;) {
        if (!lanes_refresh(queue))
            return false;
        Action action = decide(queue);
        if (!action.kind)
            return true;
        if (action.kind != ACTION_START)
            active_apply_pause((Active *)action.task);
        else if (!launch_entry(queue, (Entry *)action.task))
            return false;
    }
    dispatch_soon(queue);
    return true;
}

static void announce_wants(Queue *queue)
{
    const GPtrArray *zones = monitor_zones(queue->monitor);
    g_autoptr(GPtrArray) entries = lanes_entries(queue);
    for (guint i = 0; i < zones->len; i++)
        ((Zone *)zones->pdata[i])->is_wanted = false;
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        Hold hold = entry->own.task.verdict.hold;
        entry->group->zone->is_wanted |= entry->is_first && !entry->group->batch->background &&
                                         !entry->group->broker && hold >= HOLD_RIVAL &&
                                         hold <= HOLD_CONTENTION;
    }
    for (guint i = 0; i < zones->len; i++)
        zone_announce(zones->pdata[i]);
}

static void rest(Queue *queue)
{
    timer_stop(&queue->ticker);
    g_clear_pointer(&queue->wattage, wattage_destroy);
    queue->has_tried_wattage = queue->has_read_processes = false;
    if (g_hash_table_size(queue->groups))
        return;
    monitor_rest(queue->monitor);
    g_clear_pointer(&queue->outlook, outlook_destroy);
    trained_clear(&queue->trained);
    g_ptr_array_set_size(queue->resource_names, 0);
    history_trim(queue->history);
}

static gboolean on_dispatch(void *data)
{
    Queue *queue = data;
    queue->dispatcher.source = 0;
    if (queue_is_busy(queue))
        neighbours_update(queue, scheduler_step(queue->scheduler));
    bool went_well = start_what_fits(queue);
    went_well &= brokers_dispatch(queue, clock_steady() + LONGEST_BURST);
    spares_dismiss_supervisors();
    if (runs_settle(queue))
        lanes_clear(queue);
    brokers_settle(queue);
    if ((!ledger_is_due(queue) || ledger_save_or_hold(queue)) && went_well)
        g_clear_pointer(&queue->trouble, g_free);
    if ((queue->lanes_are_stale || ledger_is_due(queue)) && !queue->trouble)
        dispatch_soon(queue);
    else if (!ledger_is_saved(queue) && !queue->trouble)
        timer_arm(queue, &queue->dispatcher, LEDGER_LAG_SECONDS);
    if (!queue->trouble)
        lanes_await_retries(queue);
    if (!queue->runs->len)
        spares_remove_records(queue->home);
    announce_wants(queue);
    if (!queue_is_busy(queue))
        rest(queue);
    else
        timer_arm(queue, &queue->ticker,
                  fmax(scheduler_sample_period(queue->scheduler), queue->tick_floor));
    return G_SOURCE_REMOVE;
}

static gboolean on_tick(void *data)
{
    Queue *queue = data;
    queue->ticker.source = 0;
    double cpu_time = clock_cpu_of(0);
    tick_measure(queue);
    queue->tick_floor = fmin(THRIFT * (clock_cpu_of(0) - cpu_time), LONGEST_THRIFT);
    dispatch_soon(queue);
    return G_SOURCE_REMOVE;
}

void dispatch_open(Queue *queue)
{
    queue->dispatcher.callback = on_dispatch;
    queue->ticker.callback = on_tick;
}

void dispatch_close(Queue *queue)
{
    timer_stop(&queue->dispatcher);
    timer_stop(&queue->ticker);
    timer_stop(&queue->memory_guard);
}
