#include "drivers/queue/dispatch.h"

#include <math.h>

#include "drivers/queue/choice.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/launch.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/neighbours.h"
#include "drivers/queue/outlook.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/tick.h"
#include "io/host/clock.h"

/* Clients are served between bursts of starts. */
#define LONGEST_BURST 0.02
#define SHORTEST_TICK 0.25
#define LONGEST_TICK 2.0
/* Measuring and looking deep each wait this many times as long as they took. */
#define THRIFT 40

static gboolean on_dispatch(void *data);
static gboolean on_tick(void *data);

/* Sets the timer, unless it is due sooner already. */
static void arm(Queue *queue, guint *timer, double *due, double delay, GSourceFunc callback)
{
    double wanted = clock_steady() + delay;
    if (*timer && *due <= wanted)
        return;
    g_clear_handle_id(timer, g_source_remove);
    *timer = g_timeout_add((guint)ceil(delay * 1e3), callback, queue);
    *due = wanted;
}

static void dispatch_in(Queue *queue, double delay)
{
    arm(queue, &queue->dispatcher, &queue->dispatch_due, delay, on_dispatch);
}

void dispatch_soon(Queue *queue)
{
    dispatch_in(queue, 0);
}

void dispatch_stop(Queue *queue)
{
    g_clear_handle_id(&queue->dispatcher, g_source_remove);
    g_clear_handle_id(&queue->ticker, g_source_remove);
}

static Entry *choose(Queue *queue)
{
    double began = clock_steady();
    if (began < queue->look_deep_at) {
        dispatch_in(queue, queue->look_deep_at - began);
        return choice_next(queue, LOOK_FIRST);
    }
    double cpu_time = clock_cpu_of(0);
    Entry *entry = choice_next(queue, LOOK_DEEP);
    if (!entry)
        queue->look_deep_at = began + THRIFT * (clock_cpu_of(0) - cpu_time);
    return entry;
}

/* False if it ran into trouble. */
static bool start_what_fits(Queue *queue)
{
    for (double deadline = clock_steady() + LONGEST_BURST; clock_steady() < deadline;) {
        if (!lanes_refresh(queue))
            return false;
        Entry *entry = choose(queue);
        if (!entry)
            return true;
        if (!launch_entry(queue, entry))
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
        Hold hold = entry->verdict.hold;
        entry->group->zone->is_wanted |=
            entry->is_first && !entry->group->batch->background &&
            (hold == HOLD_CPU || hold == HOLD_CONTENTION || hold == HOLD_RIVAL);
    }
    for (guint i = 0; i < zones->len; i++)
        zone_announce(zones->pdata[i]);
}

static void rest(Queue *queue)
{
    g_clear_handle_id(&queue->ticker, g_source_remove);
    g_clear_pointer(&queue->wattage, wattage_destroy);
    queue->has_tried_wattage = queue->counts_own_tasks = false;
    queue->other_tasks = NAN;
    if (g_hash_table_size(queue->groups))
        return;
    monitor_rest(queue->monitor);
    g_clear_pointer(&queue->outlook, outlook_destroy);
    trained_clear(&queue->trained);
    g_ptr_array_set_size(queue->resource_names, 0);
    history_trim(queue->history);
    queue->step = forecast_step(0);
}

static gboolean on_dispatch(void *data)
{
    Queue *queue = data;
    queue->dispatcher = 0;
    if (queue_is_busy(queue))
        neighbours_update(queue);
    bool went_well = start_what_fits(queue);
    runs_settle(queue);
    if (ledger_save_or_hold(queue) && went_well)
        g_clear_pointer(&queue->trouble, g_free);
    if ((queue->lanes_are_stale || !ledger_is_saved(queue)) && !queue->trouble)
        dispatch_soon(queue);
    announce_wants(queue);
    if (!queue_is_busy(queue))
        rest(queue);
    else if (!queue->ticker || tick_has_newcomer(queue))
        arm(queue, &queue->ticker, &queue->tick_due, fmax(SHORTEST_TICK, queue->tick_floor),
            on_tick);
    return G_SOURCE_REMOVE;
}

static gboolean on_tick(void *data)
{
    Queue *queue = data;
    queue->ticker = 0;
    double cpu_time = clock_cpu_of(0);
    tick_measure(queue);
    queue->tick_floor = fmin(THRIFT * (clock_cpu_of(0) - cpu_time), LONGEST_TICK);
    double period = fmax(fmax(queue->step / 4, SHORTEST_TICK), queue->tick_floor);
    arm(queue, &queue->ticker, &queue->tick_due, fmin(period, LONGEST_TICK), on_tick);
    dispatch_soon(queue);
    return G_SOURCE_REMOVE;
}
